import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

import questions from '../questions.json';

const countRight = picks => picks.filter((p, i) => p === questions[i].answer).length;
function Question({ q, pick, onPick, onNext, helped, onHelp }) {
  const [left, setLeft] = useState(30), [out, setOut] = useState([]), done = pick !== undefined;
  useEffect(() => {
    if (done) return;
    const end = Date.now() + 30000, t = setInterval(() => { const s = Math.max(0, Math.ceil((end - Date.now()) / 1000)); setLeft(s); if (!s) { clearInterval(t); onPick(null); } }, 200);
    return () => clearInterval(t);
  }, [done]);
  return <section><p>Seconds left: <b role="timer">{left}</b></p><h2>{q.question}</h2>
    <div className="options">{q.options.map(o => <button key={o} disabled={done || out.includes(o)} className={!done ? '' : o === q.answer ? 'right' : o === pick ? 'wrong' : ''} onClick={() => onPick(o)}>{o}</button>)}</div>
    {done && <div role="status"><p><b>{pick === q.answer ? "That's right!" : `${pick === null ? "Time's up!" : 'Not quite.'} The answer is ${q.answer}.`}</b></p><p>{q.fact}</p></div>}
    <div className="row"><button disabled={helped || done} onClick={() => { setOut(q.options.filter(o => o !== q.answer).slice(0, 2)); onHelp(); }}>50:50</button>{done && <button className="go" onClick={onNext}>Next</button>}</div></section>;
}
function App() {
  const [board, setBoard] = useState(() => JSON.parse(localStorage.getItem('trivia') || '[]'));
  const [name, setName] = useState(''), [error, setError] = useState(false), [at, setAt] = useState(-1), [picks, setPicks] = useState([]), [helped, setHelped] = useState(false);
  useEffect(() => localStorage.setItem('trivia', JSON.stringify(board)), [board]);
  const score = 100 * countRight(picks), n = questions.length;
  function start(e) { e.preventDefault(); setError(!name.trim()); if (name.trim()) setAt(0); }
  function next() { if (at === n - 1) setBoard([...board, { name: name.trim(), score }].sort((a, b) => b.score - a.score)); setAt(at + 1); }
  return <><h1>Friday trivia</h1>
    {at < 0 && <section><form className="row" onSubmit={start}><input placeholder="Your name" aria-label="Your name" value={name} onChange={e => setName(e.target.value)} /><button className="go">Start</button></form>{error && <p className="err" role="alert">We need a name before you can play.</p>}</section>}
    {at >= 0 && at < n ? <><div className="row"><b>{name}</b><span>Question {at + 1} of {n}</span><span>Score: <b>{score}</b></span></div>
      <Question key={at} q={questions[at]} pick={picks[at]} onPick={o => setPicks(p => p.length === at ? [...p, o] : p)} onNext={next} helped={helped} onHelp={() => setHelped(true)} /></> : <>
      {at === n && <section><h2>Well played, {name}</h2><p>Final score: <b>{score}</b></p><p>{countRight(picks)} of {n} correct</p>
        <ol>{questions.map((q, i) => <li key={i}><b>{q.question}</b><br />{picks[i] === q.answer ? `✓ ${q.answer}` : <><span className="err">✗ {picks[i] === null ? 'You ran out of time' : `You chose ${picks[i]}`}</span> · Right answer: {q.answer}</>}</li>)}</ol>
        <button className="go" onClick={() => { setAt(-1); setPicks([]); setHelped(false); setName(''); }}>Play again</button></section>}
      <section><h2>Leaderboard</h2>{!board.length ? <p>No scores yet. Be the first!</p> : <><table><thead><tr><th>#</th><th>Player</th><th>Points</th></tr></thead><tbody>{board.map((r, i) => <tr key={i}><td>{i + 1}</td><td>{r.name}</td><td>{r.score}</td></tr>)}</tbody></table><button onClick={() => confirm("Wipe everyone's scores?") && setBoard([])}>Clear leaderboard</button></>}</section></>}
  </>;
}

createRoot(document.getElementById('root')).render(<App />);
