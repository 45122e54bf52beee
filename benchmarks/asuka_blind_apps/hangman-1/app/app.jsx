import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useStored } from './storage.js';

const LIVES = 6, ALPHABET = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
const base = ch => ch.normalize('NFD')[0]; // É is guessed with E
const isLetter = ch => ALPHABET.includes(base(ch));
function progress({ word, guesses }) {
  const letters = [...word].filter(isLetter).map(base);
  const wrong = guesses.filter(g => !letters.includes(g)), lives = LIVES - wrong.length;
  const won = letters.every(l => guesses.includes(l));
  return { letters, wrong, lives, won, over: won || lives <= 0 };
}

function Drawing({ misses }) {
  const parts = [<circle cx="150" cy="65" r="22" />, <path d="M150 87v62" />, <path d="M150 102l-30 26" />, <path d="M150 102l30 26" />, <path d="M150 149l-26 42" />, <path d="M150 149l26 42" />];
  return <svg viewBox="0 0 220 230" role="img" aria-label={`Hangman drawing: ${misses} of ${LIVES} parts`}>
    <path d="M15 220h130M50 220V12h100v31M50 50l38-38" stroke="#9a6a3a" />
    {parts.slice(0, misses).map((p, i) => <g key={i} stroke="#17335c">{p}</g>)}
  </svg>;
}

function Setup({ onStart }) {
  const [word, setWord] = useState('');
  const [hint, setHint] = useState('');
  const [peek, setPeek] = useState(false);
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const clean = word.normalize('NFC').trim().replace(/\s+/g, ' ').replace(/’/g, "'").toUpperCase();
    if (!clean) return setError('Type a secret word first.');
    if (![...clean].every(c => isLetter(c) || " -'".includes(c))) return setError('Use letters only, please. Spaces, hyphens and apostrophes are fine too.');
    if (![...clean].some(isLetter)) return setError('Your word needs some letters.');
    if (clean.length > 45) return setError('That is too long! Keep it to 45 characters.');
    onStart({ word: clean, hint: hint.trim(), hintShown: false, guesses: [] });
  }
  const secret = { type: peek ? 'text' : 'password', autoComplete: 'off', spellCheck: false };
  return <form className="setup" onSubmit={submit}>
    <h2>Choose a secret word</h2>
    <p>What you type stays hidden, so the class can't peek.</p>
    <label>Secret word<input {...secret} autoFocus value={word} onChange={e => { setWord(e.target.value); setError(''); }} /></label>
    <label>Hint (optional)<input {...secret} value={hint} onChange={e => setHint(e.target.value)} /></label>
    <label className="check"><input type="checkbox" checked={peek} onChange={e => setPeek(e.target.checked)} />Show my typing (class, close your eyes!)</label>
    {error && <p className="error" role="alert">{error}</p>}
    <button className="go">Start game</button>
  </form>;
}

function Round({ round, guess, showHint, next }) {
  const { letters, wrong, lives, won, over } = progress(round);
  useEffect(() => {
    const onKey = e => { if (!e.ctrlKey && !e.metaKey && !e.altKey && /^[a-z]$/i.test(e.key)) guess(e.key.toUpperCase()); };
    window.addEventListener('keydown', onKey);
    return () => window.removeEventListener('keydown', onKey);
  });
  const last = round.guesses.at(-1), hits = letters.filter(l => l === last).length;
  const known = c => !isLetter(c) || round.guesses.includes(base(c));
  const words = round.word.split(' ');
  const message = won ? `You won! The word was ${round.word}.` : over ? `Game over, out of lives! The word was ${round.word}.`
    : !last ? 'Pick a letter!' : hits ? `Yes! ${last} is there ${hits === 1 ? 'once' : hits === 2 ? 'twice' : hits + ' times'}.` : `Sorry, there is no ${last}.`;
  return <>
    <div className="stage">
      <div className="side"><Drawing misses={wrong.length} /><p className={'lives' + (lives <= 2 ? ' low' : '')}>Lives: <b>{lives}</b></p></div>
      <div className="board">
        <p className="word" style={{ '--n': Math.max(8, ...words.map(w => w.length), round.word.length / 1.7) }}>{words.map((w, i) => <span className="part" key={i}>{[...w].map((c, j) => <span key={j} className={over && !known(c) ? 'missed' : ''}>{known(c) || over ? c : '_'}{' '}</span>)}</span>)}</p>
        <p className="count">{letters.length} {letters.length === 1 ? 'letter' : 'letters'}{words.length > 1 && `, ${words.length} words`}</p>
        <p role="status" className={'message' + (won ? ' won' : over ? ' lost' : '')}>{message}</p>
        <p className="wrong">Wrong guesses: <b>{wrong.join(', ') || 'none yet'}</b></p>
        {round.hintShown && <p className="hint">Hint: {round.hint}</p>}
        <div className="row">
          {!over && round.hint && !round.hintShown && <button onClick={showHint}>Show hint</button>}
          {over ? <button className="go" onClick={next}>Play again</button> : <button onClick={() => (!last || confirm('Stop this game and choose a new word?')) && next()}>New word</button>}
        </div>
      </div>
    </div>
    <div className="keys" role="group" aria-label="Letters">{ALPHABET.map(l => {
      const used = round.guesses.includes(l);
      return <button key={l} disabled={used || over} className={used ? letters.includes(l) ? 'hit' : 'miss' : ''} onClick={() => guess(l)}>{l}</button>;
    })}</div>
  </>;
}

function App() {
  const [game, setGame] = useStored('hangman', { round: null, won: 0, lost: 0 });
  const guess = letter => setGame(g => {
    if (!g.round || progress(g.round).over || g.round.guesses.includes(letter)) return g;
    const round = { ...g.round, guesses: [...g.round.guesses, letter] }, p = progress(round);
    return { round, won: g.won + (p.won ? 1 : 0), lost: g.lost + (p.over && !p.won ? 1 : 0) };
  });
  const setRound = round => setGame(g => ({ ...g, round }));
  return <main>
    <header><h1>Class Hangman</h1><p>Class score: <b>{game.won}</b> won, <b>{game.lost}</b> lost</p>
      {game.won + game.lost > 0 && <button onClick={() => confirm('Set the score back to zero?') && setGame({ ...game, won: 0, lost: 0 })}>Reset score</button>}</header>
    {game.round ? <Round round={game.round} guess={guess} showHint={() => setRound({ ...game.round, hintShown: true })} next={() => setRound(null)} /> : <Setup onStart={setRound} />}
  </main>;
}
createRoot(document.getElementById('root')).render(<App />);
