import React, { useEffect, useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useStored } from './storage.js';

const SPACES = [1, 2, 3, 4], FREE_MINUTES = 15, HOURLY = 342, CAP = 2100;
const money = c => (c / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
// Stays are counted in whole minutes, so the fee always agrees with the length shown.
const minutes = (from, to) => Math.max(0, Math.floor((to - from) / 60000));
const fee = m => m <= FREE_MINUTES ? 0 : Math.min(CAP, Math.ceil(m / 60) * HOURLY);
const length = m => m < 60 ? `${m} min` : `${Math.floor(m / 60)} h ${m % 60} min`;
const clock = t => new Date(t).toLocaleTimeString('en-GB', { hour: '2-digit', minute: '2-digit' });
const day = t => new Date(t).toLocaleDateString('en-GB', { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' });
const when = (t, ref) => day(t) === day(ref) ? clock(t) : `${clock(t)}, ${day(t)}`;
const plateKey = p => p.toUpperCase().replace(/\s/g, '');
const takings = list => list.reduce((s, c) => s + c.paid, 0);

function Space({ number, car, now, checkOut, rename, cancel }) {
  const [draft, setDraft] = useState(null);
  const [error, setError] = useState('');
  if (!car) return <li className="space vacant"><h3>Space {number}</h3><p>Empty</p></li>;
  const m = minutes(car.arrived, now), owed = fee(m);
  return <li className="space">
    <h3>Space {number}</h3>
    {draft === null ? <p className="plate">{car.plate}</p> : <form className="fix" onSubmit={e => { e.preventDefault(); const problem = rename(draft.trim()); setError(problem); if (!problem) setDraft(null); }}>
      <input aria-label="Corrected plate" autoFocus value={draft} onChange={e => setDraft(e.target.value)} />
      <button>Save</button><button type="button" onClick={() => { setDraft(null); setError(''); }}>Cancel</button>
      {error && <p className="error" role="alert">{error}</p>}
    </form>}
    <p>Arrived {when(car.arrived, now)}</p><p>Parked for {length(m)}</p>
    <p className="owes">Owes <b>{money(owed)}</b></p>
    <p className="dim">{!owed ? 'Within the free time' : owed === CAP ? 'Maximum charge reached' : `Hour ${Math.ceil(m / 60)} of the stay`}</p>
    <button className="out" aria-label={`Check out ${car.plate}`} onClick={checkOut}>Check out</button>
    <div className="minor"><button onClick={() => setDraft(car.plate)}>Edit plate</button><button onClick={cancel}>Void ticket</button></div>
  </li>;
}

function App() {
  const [{ parked, log }, setData, failed] = useStored('car-park', { parked: [], log: [] });
  const [plate, setPlate] = useState('');
  const [message, setMessage] = useState(null);
  const [, tick] = useState(0);
  const input = useRef();
  useEffect(() => { const t = setInterval(() => tick(n => n + 1), 1000); return () => clearInterval(t); }, []);
  const now = Date.now();
  const free = SPACES.filter(n => !parked.some(c => c.space === n));
  const fail = text => setMessage({ text, error: true });
  function plateProblem(text, self) {
    if (!text) return 'Type the plate first.';
    const twin = parked.find(c => c !== self && plateKey(c.plate) === plateKey(text));
    return twin ? `${twin.plate} is already parked in space ${twin.space}.` : '';
  }
  function checkIn(e) {
    e.preventDefault();
    const text = plate.trim(), problem = plateProblem(text);
    if (problem) return fail(problem);
    if (!free.length) return fail('The car park is full. Check a car out first.');
    setData({ log, parked: [...parked, { id: Date.now() + Math.random(), plate: text, space: free[0], arrived: Date.now() }] });
    setMessage({ text: `${text} checked in to space ${free[0]}.` });
    setPlate('');
    input.current.focus();
  }
  function checkOut(car) {
    const left = Date.now(), m = minutes(car.arrived, left), paid = fee(m);
    setData({ parked: parked.filter(c => c !== car), log: [{ ...car, left, paid }, ...log] });
    setMessage({ text: `${car.plate} checked out after ${length(m)}. ${paid ? `Collect ${money(paid)}.` : 'Nothing to pay ($0.00).'}`, undo: car.id });
  }
  function undo(id) {
    const { left, paid, ...car } = log.find(c => c.id === id);
    const problem = plateProblem(car.plate) || (!free.length && 'There is no empty space to put it back in.');
    if (problem) return fail(problem);
    const space = free.includes(car.space) ? car.space : free[0];
    setData({ parked: [...parked, { ...car, space }], log: log.filter(c => c.id !== id) });
    setMessage({ text: `${car.plate} is back in space ${space}, with its original arrival time.` });
  }
  function rename(car, text) {
    const problem = plateProblem(text, car);
    if (!problem) { setData({ log, parked: parked.map(c => c === car ? { ...c, plate: text } : c) }); setMessage(null); }
    return problem;
  }
  function cancel(car) {
    if (!confirm(`Void the ticket for ${car.plate}? Nothing will be charged or recorded.`)) return;
    setData({ log, parked: parked.filter(c => c !== car) });
    setMessage({ text: 'Ticket voided.' });
  }
  const days = [...new Set(log.map(c => day(c.left)))];
  const onDay = d => log.filter(c => day(c.left) === d);
  return <main>
    <header><h1><span aria-hidden="true">P</span> Car park booth</h1><p>{day(now)} <b>{clock(now)}</b></p></header>
    {failed && <p className="error" role="alert">This browser could not save your changes.</p>}
    <div className="top">
      <form className="arrive" onSubmit={checkIn}><label htmlFor="plate">Plate</label><input id="plate" ref={input} autoFocus autoComplete="off" spellCheck={false} value={plate} onChange={e => setPlate(e.target.value)} /><button>Check in</button></form>
      <p className="stat">Takings today <b>{money(takings(onDay(day(now))))}</b></p>
      <p className="stat">Total takings <b>{money(takings(log))}</b></p>
    </div>
    <div className={'message' + (message ? message.error ? ' bad' : ' good' : '')} role="status">{message?.text}{message?.undo && log.some(c => c.id === message.undo) && <button onClick={() => undo(message.undo)}>Undo</button>}</div>
    <div className="heading"><h2>{free.length ? `${free.length} of 4 spaces free` : 'Full: 0 of 4 spaces free'}</h2><p className="dim">First 15 minutes free · then $3.42 an hour or part, from arrival · $21 at most</p></div>
    <ul className="spaces">{SPACES.map(n => { const car = parked.find(c => c.space === n); return <Space key={car?.id ?? n} number={n} car={car} now={now} checkOut={() => checkOut(car)} rename={t => rename(car, t)} cancel={() => cancel(car)} />; })}</ul>
    <h2>Cars that have left</h2>
    {!log.length && <p className="dim">None yet.</p>}
    {days.map(d => <table key={d}>
      <caption>{d}: {onDay(d).length} {onDay(d).length === 1 ? 'car' : 'cars'}, {money(takings(onDay(d)))}</caption>
      <thead><tr><th>Plate</th><th>In</th><th>Out</th><th>Stay</th><th>Paid</th></tr></thead>
      <tbody>{onDay(d).map(c => <tr key={c.id}><td>{c.plate}</td><td>{when(c.arrived, c.left)}</td><td>{clock(c.left)}</td><td>{length(minutes(c.arrived, c.left))}</td><td>{money(c.paid)}</td></tr>)}</tbody>
    </table>)}
  </main>;
}
createRoot(document.getElementById('root')).render(<App />);
