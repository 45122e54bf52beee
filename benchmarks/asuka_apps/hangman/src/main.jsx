import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const LEVELS = { Easy: 9, Normal: 6, Hard: 4 }, LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
const STROKES = ['M20 115V5', 'M20 5H70', 'M70 5V20', 'M70 20a11 11 0 1 0 .1 0', 'M70 42V76', 'M70 50L54 64', 'M70 50L86 64', 'M70 76L56 100', 'M70 76L84 100'];
function Setup({ onStart }) {
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const f = Object.fromEntries(new FormData(e.target)), word = f.word.trim().toUpperCase();
    if (!word) return setError('Please type a word first.');
    if (/[^A-Z-]/.test(word)) return setError('Only letters and hyphens are allowed.');
    if (word.replaceAll('-', '').length < 3) return setError('Too short! It needs at least three letters.');
    onStart({ word, hint: f.hint.trim(), max: LEVELS[f.level] });
  }
  return <form className="panel" onSubmit={submit}><label className="f">Secret word<input name="word" type="password" autoComplete="off" autoFocus /></label><label className="f">Hint (optional)<input name="hint" autoComplete="off" /></label>
    <fieldset><legend>Difficulty</legend>{Object.keys(LEVELS).map(l => <label key={l}><input type="radio" name="level" value={l} defaultChecked={l === 'Normal'} /> {l} </label>)}</fieldset>{error && <p className="err" role="alert">{error}</p>}<button>Start</button></form>;
}
function Round({ word, hint, max, onEnd, onLeave }) {
  const [tried, setTried] = useState([]), [wrongWords, setWrongWords] = useState(0), [solved, setSolved] = useState(false), [hinted, setHinted] = useState(false), [whole, setWhole] = useState('');
  const known = c => solved || c === '-' || tried.includes(c), misses = tried.filter(c => !word.includes(c)), lives = max - misses.length - wrongWords, won = [...word].every(known), over = won || lives <= 0;
  const guess = c => { if (!over) setTried(t => t.includes(c) ? t : [...t, c]); };
  useEffect(() => { if (over) onEnd(won ? 'wins' : 'losses'); }, [over]);
  React.useLayoutEffect(() => {
    const press = e => { if (e.target.tagName !== 'INPUT' && !e.ctrlKey && !e.metaKey && !e.altKey && /^[a-z]$/i.test(e.key)) guess(e.key.toUpperCase()); };
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  });
  function solve(e) {
    e.preventDefault();
    const attempt = whole.toUpperCase().replace(/[\s-]/g, '');
    if (over || !attempt) return;
    if (attempt === word.replaceAll('-', '')) setSolved(true); else setWrongWords(wrongWords + 1);
    setWhole(''); document.activeElement.blur();
  }
  return <div className="panel"><svg viewBox="0 0 100 120" aria-hidden="true"><path d="M4 115H60" />{STROKES.slice(0, 9 - lives).map(d => <path key={d} d={d} />)}</svg>
    <p className="word">{[...word].map(c => known(c) ? c : '_').join(' ')}</p><div className="row"><span className="pill">Lives: <b>{lives}</b></span><span className="pill">Misses: {misses.join(', ')}</span></div>
    {over && <h2 role="status">{won ? 'You win!' : `Game over. The word was ${word}.`}</h2>}{hinted && <p>Hint: {hint}</p>}
    <div className="row keys">{LETTERS.map(c => <button key={c} disabled={over || tried.includes(c)} onClick={() => guess(c)}>{c}</button>)}</div>
    <form className="row" onSubmit={solve}><input placeholder="Whole word" aria-label="Whole word" disabled={over} value={whole} onChange={e => setWhole(e.target.value)} /><button disabled={over}>Solve</button></form>
    <div className="row">{hint && !hinted && <button onClick={() => setHinted(true)}>Show hint</button>}<button onClick={onLeave}>New word</button></div></div>;
}
function App() {
  const [round, setRound] = useState(null), [tally, setTally] = useState(() => JSON.parse(localStorage.getItem('hangman')) ?? { wins: 0, losses: 0 });
  useEffect(() => localStorage.setItem('hangman', JSON.stringify(tally)), [tally]);
  return <main><header className="row"><h1>Hangman</h1><span className="pill">Wins: {tally.wins}</span><span className="pill">Losses: {tally.losses}</span></header>
    {round ? <Round {...round} onEnd={k => setTally(t => ({ ...t, [k]: t[k] + 1 }))} onLeave={() => setRound(null)} /> : <Setup onStart={setRound} />}</main>;
}

createRoot(document.getElementById('root')).render(<App />);
