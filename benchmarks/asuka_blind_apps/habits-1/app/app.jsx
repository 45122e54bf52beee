import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useStored } from './storage.js';
import { addDays, iso, showDate, toDate, today } from './dates.js';

const plural = (n, word) => `${n} ${word}${n === 1 ? '' : 's'}`;
const monday = day => addDays(day, -((toDate(day).getDay() + 6) % 7));
const weekDays = start => Array.from({ length: 7 }, (_, i) => addDays(start, i));
const longDay = d => showDate(d, { weekday: 'long', day: 'numeric', month: 'long' });
const shortDay = d => showDate(d, { day: 'numeric', month: 'short' });

function stats(habit, now) {
  const days = habit.days.filter(d => d <= now).sort();
  const done = new Set(days);
  const count = start => weekDays(start).filter(d => done.has(d)).length;
  // Today and this week are still open, so neither can break a chain yet.
  let chain = 0, best = 0, run = 0, weeks = 0;
  for (let d = done.has(now) ? now : addDays(now, -1); done.has(d); d = addDays(d, -1)) chain++;
  for (const d of days) { run = done.has(addDays(d, -1)) ? run + 1 : 1; best = Math.max(best, run); }
  const start = monday(now), week = count(start);
  for (let w = week >= habit.goal ? start : addDays(start, -7); count(w) >= habit.goal; w = addDays(w, -7)) weeks++;
  const open = weekDays(start).filter(d => d >= now && !done.has(d)).length;
  return { done, count, chain, best, weeks, week, open };
}

function HabitForm({ habit, others, onSave, onCancel }) {
  const [name, setName] = useState(habit?.name ?? '');
  const [goal, setGoal] = useState(habit?.goal ?? 7);
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const clean = name.trim().replace(/\s+/g, ' ');
    if (!clean) return setError('Give your habit a name.');
    if (others.some(h => h.name.toLowerCase() === clean.toLowerCase())) return setError('You already have a habit with that name.');
    onSave({ name: clean, goal });
    setName('');
  }
  return <form onSubmit={submit}>
    <label className="grow">Habit name<input value={name} autoFocus={!!habit} placeholder="What do you want to keep up?" onChange={e => { setName(e.target.value); setError(''); }} /></label>
    <label>Goal (days a week)<select value={goal} onChange={e => setGoal(+e.target.value)}>{[1, 2, 3, 4, 5, 6, 7].map(n => <option key={n}>{n}</option>)}</select></label>
    <button className="solid">{habit ? 'Save' : 'Add habit'}</button>
    {onCancel && <button type="button" onClick={onCancel}>Cancel</button>}
    {error && <p className="error" role="alert">{error}</p>}
  </form>;
}

function Month({ now, done, toggle }) {
  const [offset, setOffset] = useState(0);
  const first = toDate(now); first.setDate(1); first.setMonth(first.getMonth() + offset);
  const start = iso(first);
  const days = Array.from({ length: 31 }, (_, i) => addDays(start, i)).filter(d => d.slice(0, 7) === start.slice(0, 7));
  return <div className="month">
    <div className="between"><button className="quiet" onClick={() => setOffset(offset - 1)}>Previous month</button>
      <b>{showDate(start, { month: 'long', year: 'numeric' })}: {plural(days.filter(d => done.has(d)).length, 'day')}</b>
      <button className="quiet" disabled={!offset} onClick={() => setOffset(offset + 1)}>Next month</button></div>
    <div className="days">
      {['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'].map(d => <small key={d}>{d}</small>)}
      {days.map((d, i) => <button key={d} style={i ? null : { gridColumnStart: (first.getDay() + 6) % 7 + 1 }} aria-label={longDay(d)} aria-pressed={done.has(d)} disabled={d > now} onClick={() => toggle(d)}>{i + 1}{done.has(d) && ' ✓'}</button>)}
    </div>
  </div>;
}

function Habit({ habit, others, now, update, remove }) {
  const [editing, setEditing] = useState(false);
  const [history, setHistory] = useState(false);
  const s = stats(habit, now), yesterday = addDays(now, -1), need = habit.goal - s.week;
  const toggle = d => update({ days: habit.days.includes(d) ? habit.days.filter(x => x !== d) : [...habit.days, d] });
  const isDone = s.done.has(now);
  const verdict = need <= 0 ? 'Goal met!' : need > s.open ? `Goal out of reach this week, but every day counts.` : need === s.open ? `${need} to go, with no days to spare.` : `${need} to go.`;
  return <li className={'card' + (isDone ? ' done' : '')}>
    {editing ? <HabitForm habit={habit} others={others} onSave={p => { update(p); setEditing(false); }} onCancel={() => setEditing(false)} />
      : <div className="between"><div><h2>{habit.name}</h2><p className="muted">Goal: {plural(habit.goal, 'day')} a week</p></div><p className="chain">Current streak: <b>{plural(s.chain, 'day')}</b></p></div>}
    <div className="days">{weekDays(monday(now)).map(d => <button key={d} className={d === now ? 'today' : ''} aria-label={longDay(d)} aria-pressed={s.done.has(d)} disabled={d > now} onClick={() => toggle(d)}>
      <small>{showDate(d, { weekday: 'short' })}</small><b>{toDate(d).getDate()}{s.done.has(d) && ' ✓'}</b></button>)}</div>
    <p><b>This week: {s.week} of {habit.goal}.</b> {verdict}</p>
    <div className="actions">
      <button className="solid" aria-pressed={isDone} onClick={() => toggle(now)}>Done today</button>
      <button aria-pressed={s.done.has(yesterday)} onClick={() => toggle(yesterday)}>Done yesterday</button>
    </div>
    <p className="nudge" role="status">{isDone ? 'Ticked for today. Press again to undo.' : s.chain ? 'Not ticked yet today. Keep that chain going!' : 'Not ticked yet today. Start a chain!'}</p>
    <ul className="facts"><li>Best streak: <b>{plural(s.best, 'day')}</b></li><li>Goal met: <b>{plural(s.weeks, 'week')} in a row</b></li><li>Last week: <b>{plural(s.count(addDays(monday(now), -7)), 'day')}</b></li><li>All time: <b>{plural(s.done.size, 'day')}</b></li></ul>
    <div className="foot">
      <button className="quiet" aria-expanded={history} onClick={() => setHistory(!history)}>{history ? 'Hide history' : 'History'}</button>
      <button className="quiet" onClick={() => setEditing(true)}>Edit</button>
      <button className="quiet" onClick={remove}>Delete</button>
    </div>
    {history && <Month now={now} done={s.done} toggle={toggle} />}
  </li>;
}

function App() {
  const [habits, setHabits, failed] = useStored('habits', []);
  const [now, setNow] = useState(today);
  useEffect(() => { const t = setInterval(() => setNow(today()), 1000); return () => clearInterval(t); }, []);
  const ticked = habits.filter(h => h.days.includes(now)).length;
  return <main>
    <header className="between"><div><h1>Unbroken</h1><p className="muted">{longDay(now)} · week of {shortDay(monday(now))}</p></div>
      {habits.length > 0 && <p className="score">{ticked} of {plural(habits.length, 'habit')} done today</p>}</header>
    {failed && <p className="error" role="alert">This browser could not save your changes.</p>}
    <section className="card" aria-label="New habit"><HabitForm others={habits} onSave={h => setHabits([...habits, { ...h, id: Date.now() + Math.random(), days: [] }])} /></section>
    {!habits.length && <p className="empty">Every chain starts with one link. Add your first habit above.</p>}
    <ul className="habits">{habits.map(h => <Habit key={h.id} habit={h} now={now} others={habits.filter(x => x !== h)}
      update={p => setHabits(all => all.map(x => x.id === h.id ? { ...x, ...p } : x))}
      remove={() => confirm(`Delete “${h.name}” and all its history?`) && setHabits(habits.filter(x => x !== h))} />)}</ul>
    {habits.length > 0 && <p className="muted">Forgot to tick? Press any past day, here or in History. A streak counts days in a row, and today can't break it until it's over.</p>}
  </main>;
}
createRoot(document.getElementById('root')).render(<App />);
