import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const COLUMNS = ['To Do', 'In Progress', 'Done'], PRIORITIES = ['High', 'Medium', 'Low'];
function Editor({ card, onSave, onClose }) {
  const [error, setError] = useState(false);
  function submit(e) {
    e.preventDefault();
    const f = Object.fromEntries(new FormData(e.target));
    if (!f.title.trim()) return setError(true);
    onSave({ ...card, title: f.title.trim(), who: f.who.trim(), priority: f.priority });
  }
  return <div className="veil" onKeyDown={e => e.key === 'Escape' && onClose()}><form role="dialog" aria-modal="true" aria-labelledby="editor" onSubmit={submit}>
    <h2 id="editor">{card.id ? 'Edit card' : 'New card'}</h2>
    <label>Title<input name="title" autoFocus defaultValue={card.title} /></label>
    {error && <span className="err" role="alert">Every card needs a title.</span>}
    <label>Assignee (optional)<input name="who" defaultValue={card.who} /></label>
    <fieldset><legend>Priority</legend>{PRIORITIES.map(p => <label key={p}><input type="radio" name="priority" value={p} defaultChecked={p === (card.priority ?? 'Medium')} /> {p} </label>)}</fieldset>
    <div className="tools"><button type="button" onClick={onClose}>Cancel</button><button className="cta">{card.id ? 'Save changes' : 'Create card'}</button></div>
  </form></div>;
}
function App() {
  const [cards, setCards] = useState(() => JSON.parse(localStorage.getItem('board') || '[]'));
  const [draft, setDraft] = useState(null), [toast, setToast] = useState(null);
  const [picked, setPicked] = useState(''), [query, setQuery] = useState('');
  useEffect(() => localStorage.setItem('board', JSON.stringify(cards)), [cards]);
  useEffect(() => { const t = setTimeout(() => setToast(null), 5000); return () => clearTimeout(t); }, [toast]);
  const people = [...new Set(cards.map(c => c.who).filter(Boolean))].sort(), who = people.includes(picked) ? picked : '';
  const within = col => cards.filter(c => c.col === col);
  const put = card => setCards(card.id ? cards.map(c => c.id === card.id ? card : c) : [...cards, { ...card, col: 'To Do', id: Math.max(0, ...cards.map(c => c.id)) + 1 }]);
  function move(card, col) {
    if (col === 'In Progress' && within(col).length >= 3) return setToast({ text: 'In Progress is full. Finish something first.' });
    setToast(null); put({ ...card, col });
  }
  return <>
    <header><h1>Team board</h1><span>{Math.round(100 * within('Done').length / (cards.length || 1))}% complete</span><button className="cta" onClick={() => setDraft({})}>+ New card</button></header>
    <div className="tools"><input type="search" aria-label="Search cards" placeholder="Search cards" value={query} onChange={e => setQuery(e.target.value)} />
      <label htmlFor="who">Filter by assignee</label><select id="who" value={who} onChange={e => setPicked(e.target.value)}><option value="">Everyone</option>{people.map(p => <option key={p} value={p}>{p}</option>)}</select>
      <button onClick={() => setCards(cards.filter(c => c.col !== 'Done'))}>Clear done</button></div>
    <main>{COLUMNS.map(col => {
      const shown = within(col).filter(c => (!who || c.who === who) && c.title.toLowerCase().includes(query.trim().toLowerCase())).sort((a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) || a.id - b.id);
      return <section key={col}><h2>{col} <span>{within(col).length}</span></h2>{!shown.length && <p>No cards</p>}
        {shown.map(c => <article key={c.id} className={c.priority}><h3>{c.title}</h3><p>{c.who || 'Unassigned'} · {c.priority}</p>
          <div className="acts">{COLUMNS.filter(x => x !== col).map(x => <button key={x} onClick={() => move(c, x)}>→ {x}</button>)}
            <button onClick={() => setDraft(c)}>Edit</button><button onClick={() => confirm('Delete this card?') && setCards(cards.filter(x => x !== c))}>Delete</button></div></article>)}</section>;
    })}</main>
    {draft && <Editor card={draft} onClose={() => setDraft(null)} onSave={c => { put(c); setDraft(null); }} />}
    {toast && <div className="toast" role="alert">{toast.text}</div>}
  </>;
}

createRoot(document.getElementById('root')).render(<App />);
