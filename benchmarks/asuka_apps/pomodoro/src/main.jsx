import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const MODES = ['Focus', 'Short break', 'Long break'];
const FRESH = { mode: 0, lengths: [25, 5, 15], length: 25, left: 1500000, end: null, auto: false, task: '', history: [], note: '' };
const ready = (s, mode) => ({ ...s, mode, length: s.lengths[mode], left: s.lengths[mode] * 60000, end: null, note: '' });
function advance(s, now) {
  while (s.end && s.end <= now) {
    const { end, mode } = s, history = mode ? s.history : [{ task: s.task.trim(), minutes: s.length, end }, ...s.history];
    s = { ...ready(s, mode ? 0 : history.length % 4 ? 1 : 2), history, note: mode ? 'Back to work!' : 'Time for a break' };
    if (s.auto) s.end = end + s.left;
  }
  return s;
}
function Length({ label, value, onChange }) {
  const [text, setText] = useState(String(value)), valid = t => /^\d+$/.test(t) && t >= 1 && t <= 90;
  return <label>{label}<input type="number" min="1" max="90" value={text} aria-invalid={!valid(text)} onChange={e => { setText(e.target.value); if (valid(e.target.value)) onChange(+e.target.value); }} onBlur={() => setText(String(value))} />
    {!valid(text) && <p role="alert">Use a whole number from 1 to 90.</p>}</label>;
}
function App() {
  const [s, set] = useState(() => advance(JSON.parse(localStorage.getItem('tomato')) ?? FRESH, Date.now())), [, tick] = useState(0);
  useEffect(() => localStorage.setItem('tomato', JSON.stringify(s)), [s]);
  useEffect(() => {
    if (!s.end) return;
    const t = setInterval(() => { const now = Date.now(); tick(now); set(x => advance(x, now)); }, 200);
    return () => clearInterval(t);
  }, [s.end]);
  const left = Math.max(0, s.end ? s.end - Date.now() : s.left), secs = Math.ceil(left / 1000), pad = n => String(n).padStart(2, '0');
  const toggle = () => set(s.end ? { ...s, left: Math.max(0, s.end - Date.now()), end: null } : { ...s, end: Date.now() + s.left, note: '' });
  function resize(i, n) { const next = { ...s, lengths: s.lengths.with(i, n) }; set(i === s.mode && !s.end ? { ...ready(next, i), note: s.note } : next); }
  return <main className={s.mode ? 'rest' : ''}><h1>Tomato</h1>
    <section><div className="row" role="tablist">{MODES.map((m, i) => <button key={m} role="tab" aria-selected={i === s.mode} onClick={() => set(ready(s, i))}>{m}</button>)}</div>
      <div className="clock" role="timer">{pad(Math.floor(secs / 60)) + ':' + pad(secs % 60)}</div>{s.note && <p className="note" role="status">{s.note}</p>}
      <div className="row"><button onClick={() => set(ready(s, s.mode))}>Reset</button><button className="big" onClick={toggle}>{s.end ? 'Pause' : left < s.length * 60000 ? 'Resume' : 'Start'}</button><button onClick={() => set(ready(s, s.mode ? 0 : 1))}>Skip</button></div>
      <p><label>Working on<input value={s.task} onChange={e => set({ ...s, task: e.target.value })} /></label></p></section>
    <section className="row"><div className="stat"><b>{s.history.length}</b>Completed</div><div className="stat"><b>{s.history.reduce((t, h) => t + h.minutes, 0)}</b>Minutes focused</div></section>
    <section><h2>Settings</h2><div className="row">{MODES.map((m, i) => <Length key={m} label={`${m} (min)`} value={s.lengths[i]} onChange={n => resize(i, n)} />)}</div>
      <p><label><input type="checkbox" role="switch" checked={s.auto} onChange={e => set({ ...s, auto: e.target.checked })} /> Auto-start</label></p></section>
    <section><h2>History</h2>{s.history.length ? <ul>{s.history.map((h, i) => <li key={i}>{h.task || 'Unnamed session'} · {h.minutes} min</li>)}</ul> : 'Finished sessions will appear here.'}</section></main>;
}

createRoot(document.getElementById('root')).render(<App />);
