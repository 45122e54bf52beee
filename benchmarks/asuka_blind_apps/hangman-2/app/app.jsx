import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useStored } from './storage.js';

const LEVELS = { Easy: 9, Normal: 6, Hard: 4 };
const ALPHABET = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];
const base = ch => ch.normalize('NFD')[0]; // É is guessed with E
const isLetter = ch => ALPHABET.includes(base(ch));
const lettersOf = text => [...text.toUpperCase()].filter(isLetter).map(base);

// A round is its list of moves (letter, word, reveal, life), so undo only drops the last.
function progress({ word, level, moves }) {
  const letters = lettersOf(word), max = LEVELS[level], used = [], wrong = [];
  let lives = max, guesses = 0, solved = false;
  for (const { type, value } of moves) {
    if (type === 'life') { lives++; continue; }
    if (type !== 'word') used.push(value);
    if (type === 'reveal') { lives--; continue; }
    guesses++;
    const right = type === 'word' ? lettersOf(value).join('') === letters.join('') : letters.includes(value);
    if (!right) { lives--; wrong.push(value); } else if (type === 'word') solved = true;
  }
  const hidden = solved ? [] : letters.filter(l => !used.includes(l)), won = !hidden.length;
  return { letters, max, used, wrong, lives, guesses, hidden, won, over: won || lives <= 0 };
}

function Drawing({ lives, max }) {
  const parts = [<circle cx="150" cy="65" r="22" />, <path d="M150 87v62" />, <path d="M150 102l-30 26" />, <path d="M150 102l30 26" />, <path d="M150 149l-26 42" />, <path d="M150 149l26 42" />, <path d="M124 191h-14" />, <path d="M176 191h14" />, <path d="M142 62h.1M158 62h.1" />];
  const shown = Math.round((max - lives) / max * Math.max(6, max));
  return <svg viewBox="0 0 220 230" role="img" aria-label="Hangman drawing">
    <path d="M15 220h130M50 220V12h100v31M50 50l38-38" stroke="#9a6a3a" />
    {parts.slice(0, shown).map((p, i) => <g key={i} stroke="#17335c">{p}</g>)}
  </svg>;
}

function Setup({ onStart, lastLevel }) {
  const [level, setLevel] = useState(lastLevel);
  const [word, setWord] = useState('');
  const [hint, setHint] = useState('');
  const [peek, setPeek] = useState(false);
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const clean = word.normalize('NFC').trim().replace(/\s+/g, ' ').replace(/’/g, "'").toUpperCase();
    if (!clean) return setError('Type a secret word first.');
    if (![...clean].every(c => isLetter(c) || " -'".includes(c))) return setError('Use letters only, please. Spaces, hyphens and apostrophes are fine too.');
    if (lettersOf(clean).length < 3) return setError('That is too short. Your word needs at least 3 letters.');
    if (clean.length > 45) return setError('That is too long! Keep it to 45 characters.');
    onStart({ word: clean, hint: hint.trim(), hintShown: false, level, moves: [] });
  }
  const secret = { type: peek ? 'text' : 'password', autoComplete: 'off', spellCheck: false };
  return <form className="setup" onSubmit={submit}>
    <h2>Choose a secret word</h2>
    <p>What you type stays hidden, so the class can't peek.</p>
    <label>Secret word<input {...secret} autoFocus value={word} onChange={e => { setWord(e.target.value); setError(''); }} /></label>
    <label>Hint (optional)<input {...secret} value={hint} onChange={e => setHint(e.target.value)} /></label>
    <label className="check"><input type="checkbox" checked={peek} onChange={e => setPeek(e.target.checked)} />Show my typing (class, close your eyes!)</label>
    <label>Difficulty<select value={level} onChange={e => setLevel(e.target.value)}>{Object.entries(LEVELS).map(([name, lives]) => <option key={name} value={name}>{name} ({lives} lives)</option>)}</select></label>
    {error && <p className="error" role="alert">{error}</p>}
    <button className="go">Start game</button>
  </form>;
}

function Round({ round, update, next }) {
  const { letters, max, used, wrong, lives, guesses, hidden, won, over } = progress(round);
  const [attempt, setAttempt] = useState('');
  const [error, setError] = useState('');
  const play = (type, value) => { setError(''); update({ moves: [...round.moves, { type, value }] }); };
  const guess = letter => { if (!over && !used.includes(letter)) play('letter', letter); };
  useEffect(() => {
    const onKey = e => { if (e.target.tagName !== 'INPUT' && !e.ctrlKey && !e.metaKey && !e.altKey && /^[a-z]$/i.test(e.key)) guess(e.key.toUpperCase()); };
    window.addEventListener('keydown', onKey);
    return () => window.removeEventListener('keydown', onKey);
  });
  function guessWord(e) {
    e.preventDefault();
    const value = attempt.trim().toUpperCase();
    if (lettersOf(value).length < 2) return setError('Type the whole word first.');
    if (wrong.includes(value)) return setError('You have already tried that word.');
    play('word', value);
    setAttempt('');
  }
  const last = round.moves.at(-1), hits = letters.filter(l => l === last?.value).length;
  const known = c => !hidden.includes(base(c));
  const words = round.word.split(' ');
  function message() {
    if (won) return `You won! The word was ${round.word}.`;
    if (over) return `Game over, out of lives! The word was ${round.word}.`;
    if (!last) return 'Pick a letter!';
    if (last.type === 'life') return 'Here is a life back. Keep going!';
    if (last.type === 'reveal') return `${last.value} is uncovered, for one life.`;
    if (last.type === 'word') return `Sorry, it is not ${last.value}.`;
    return hits ? `Yes! ${last.value} is there ${hits === 1 ? 'once' : hits === 2 ? 'twice' : hits + ' times'}.` : `Sorry, there is no ${last.value}.`;
  }
  return <>
    <div className="stage">
      <div className="side"><Drawing lives={lives} max={max} /><p className={'lives' + (lives <= 2 ? ' low' : '')}>Lives: <b>{lives}</b></p><p className="count">{round.level}</p></div>
      <div className="board">
        <p className="word" style={{ '--n': Math.max(8, ...words.map(w => w.length), round.word.length / 1.7) }}>{words.map((w, i) => <span className="part" key={i}>{[...w].map((c, j) => <span key={j} className={over && !known(c) ? 'missed' : ''}>{known(c) || over ? c : '_'}{' '}</span>)}</span>)}</p>
        <div className="row">{!over && <p>Letters still hidden: <b>{hidden.length}</b></p>}<p>Guesses made: <b>{guesses}</b></p></div>
        <p role="status" className={'message' + (won ? ' won' : over ? ' lost' : '')}>{message()}</p>
        <p className="wrong">Wrong guesses: <b>{wrong.join(', ') || 'none yet'}</b></p>
        {round.hintShown && <p className="hint">Hint: {round.hint}</p>}
        {over ? <div className="row"><button className="go" onClick={next}>Play again</button></div>
          : <form className="row whole" onSubmit={guessWord}><label>Whole word<input autoComplete="off" spellCheck={false} value={attempt} onChange={e => { setAttempt(e.target.value); setError(''); }} /></label><button>Guess word</button></form>}
        {error && <p className="error" role="alert">{error}</p>}
      </div>
    </div>
    <div className="keys" role="group" aria-label="Letters">{ALPHABET.map(l =>
      <button key={l} disabled={used.includes(l) || over} className={used.includes(l) ? letters.includes(l) ? 'hit' : 'miss' : ''} onClick={() => guess(l)}>{l}</button>)}</div>
    <div className="row tools">
      {!over && round.hint && !round.hintShown && <button onClick={() => update({ hintShown: true })}>Show hint</button>}
      {!over && <>
        <button disabled={lives <= 1} title="Costs one life, so you need one to spare" onClick={() => play('reveal', hidden[0])}>Reveal a letter <small>(costs a life)</small></button>
        <button disabled={lives >= max} title="Gives a lost life back" onClick={() => play('life')}>Extra life</button>
      </>}
      <button disabled={!last} onClick={() => update({ moves: round.moves.slice(0, -1) })}>Undo</button>
      {!over && <button onClick={() => (!last || confirm('Stop this game and choose a new word?')) && next()}>New word</button>}
    </div>
  </>;
}

function App() {
  const [game, setGame] = useStored('hangman-2', { round: null, won: 0, lost: 0, level: 'Normal' });
  // The score is adjusted by the change in outcome, so undoing a final guess corrects it too.
  const update = patch => setGame(g => {
    const round = { ...g.round, ...patch }, before = progress(g.round), after = progress(round);
    const lost = p => Number(p.over && !p.won);
    return { ...g, round, won: Math.max(0, g.won + Number(after.won) - Number(before.won)), lost: Math.max(0, g.lost + lost(after) - lost(before)) };
  });
  return <main>
    <header><h1>Class Hangman</h1><p>Class score: <b>{game.won}</b> won, <b>{game.lost}</b> lost</p>
      {game.won + game.lost > 0 && <button onClick={() => confirm('Set the score back to zero?') && setGame({ ...game, won: 0, lost: 0 })}>Reset score</button>}</header>
    {game.round ? <Round round={game.round} update={update} next={() => setGame({ ...game, round: null })} />
      : <Setup lastLevel={game.level} onStart={round => setGame({ ...game, round, level: round.level })} />}
  </main>;
}
createRoot(document.getElementById('root')).render(<App />);
