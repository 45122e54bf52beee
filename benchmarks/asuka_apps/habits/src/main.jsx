import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

// Days are numbered by the local calendar, so daylight saving can't break a chain.
const dayNumber = () => { const d = new Date(); return Date.UTC(d.getFullYear(), d.getMonth(), d.getDate()) / 864e5; };
function run(days, last) { let n = 0; while (days.includes(last - n)) n++; return n; }
function HabitForm({ habit, habits, onSave, onCancel }) {
  const [name, setName] = useState(habit?.name ?? ''), [goal, setGoal] = useState(habit?.goal ?? 7), [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    if (!name.trim()) return setError('Your habit needs a name.');
    if (habits.some(h => h !== habit && h.name.toLowerCase() === name.trim().toLowerCase())) return setError("You're already tracking that one.");
    onSave({ name: name.trim(), goal: +goal }); setName(''); setGoal(7); setError('');
  }
  return <form className="row" onSubmit={submit}><label>Habit name<input value={name} onChange={e => setName(e.target.value)} /></label><label>Weekly goal (days)<input type="number" required min="1" max="7" value={goal} onChange={e => setGoal(e.target.value)} /></label>
    <button className="go">{habit ? 'Save' : 'Add habit'}</button>{habit && <button type="button" onClick={onCancel}>Cancel</button>}{error && <p className="err" role="alert">{error}</p>}</form>;
}
function App() {
  const [habits, setHabits] = useState(() => JSON.parse(localStorage.getItem('chain') || '[]'));
  const [today, setToday] = useState(dayNumber), [hide, setHide] = useState(false), [editing, setEditing] = useState(null), [doomed, setDoomed] = useState(null);
  useEffect(() => localStorage.setItem('chain', JSON.stringify(habits)), [habits]);
  useEffect(() => { const t = setInterval(() => setToday(dayNumber()), 1000); return () => clearInterval(t); }, []);
  const change = (h, patch) => setHabits(habits.map(x => x === h ? { ...h, ...patch } : x)), monday = today - (today + 3) % 7, done = h => h.days.includes(today);
  const tick = (h, day, label) => <button aria-pressed={h.days.includes(day)} onClick={() => change(h, { days: h.days.includes(day) ? h.days.filter(d => d !== day) : [...h.days, day] })}>{label}</button>;
  return <main><h1>Chain</h1><p>{new Date().toLocaleDateString('en-GB', { dateStyle: 'full' })}</p>
    <HabitForm habits={habits} onSave={v => setHabits([...habits, { ...v, id: Date.now() + Math.random(), days: [] }])} />
    <div className="row between"><b>{habits.filter(done).length} of {habits.length} done</b><label><input type="checkbox" role="switch" checked={hide} onChange={e => setHide(e.target.checked)} /> Hide done</label></div>
    {!habits.length && <p>No habits yet. Forge the first link!</p>}
    <div className="grid">{habits.filter(h => !hide || !done(h)).map(h => {
      const week = h.days.filter(d => d >= monday && d <= today).length;
      return <article key={h.id}>{editing === h.id ? <HabitForm habit={h} habits={habits} onCancel={() => setEditing(null)} onSave={v => { change(h, v); setEditing(null); }} /> : <>
        <div className="row"><h2>{h.name}</h2><button aria-label="Edit habit" onClick={() => setEditing(h.id)}>✎</button><button aria-label="Delete habit" onClick={() => setDoomed(h.id)}>✕</button></div>
        {doomed === h.id && <div className="row" role="alertdialog" aria-label="Confirm deletion">Delete it and its history?<button onClick={() => setHabits(habits.filter(x => x !== h))}>Yes, delete</button><button onClick={() => setDoomed(null)}>Keep it</button></div>}
        <div className="row stats"><span>Streak <b>{run(h.days, done(h) ? today : today - 1)}</b></span><span>Best <b>{Math.max(0, ...h.days.map(d => run(h.days, d)))}</b></span><span>Total <b>{h.days.length}</b></span></div>
        <progress max={h.goal} value={week} aria-label="Weekly progress" /><div className="row between"><span>{week} of {h.goal} this week</span>{week >= h.goal && <b className="yay">★ Goal reached</b>}</div>
        <div className="row">{tick(h, today, 'Done today')}{tick(h, today - 1, 'Done yesterday')}</div></>}</article>;
    })}</div></main>;
}

createRoot(document.getElementById('root')).render(<App />);
