import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const CATEGORIES = ['Food', 'Transport', 'Housing', 'Other'];
const usd = c => (c / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
const sum = list => list.reduce((t, x) => t + x.cents, 0);
function useStored(key, initial) {
  const [v, set] = useState(() => JSON.parse(localStorage.getItem(key)) ?? initial);
  useEffect(() => localStorage.setItem(key, JSON.stringify(v)), [key, v]);
  return [v, set];
}
function Form({ item, onSave, onCancel }) {
  const [text, setText] = useState(item?.text ?? '');
  const [amount, setAmount] = useState(item ? (item.cents / 100).toFixed(2) : '');
  const [category, setCategory] = useState(item?.category ?? 'Food');
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const cents = Math.round(Number(amount) * 100);
    if (!text.trim()) return setError('Tell me what it was for: the description is missing.');
    if (!(cents > 0)) return setError('The amount has to be more than zero.');
    onSave({ text: text.trim(), cents, category });
    setText(''); setAmount(''); setError('');
  }
  return <form onSubmit={submit} noValidate>
    <label>Description<input autoFocus={!!item} value={text} onChange={e => setText(e.target.value)} /></label>
    <label>Amount ($)<input type="number" step="0.01" value={amount} onChange={e => setAmount(e.target.value)} /></label>
    <label>Category<select value={category} onChange={e => setCategory(e.target.value)}>{CATEGORIES.map(c => <option key={c}>{c}</option>)}</select></label>
    <button className="go">{item ? 'Update' : 'Log expense'}</button>
    {item && <button type="button" onClick={onCancel}>Cancel</button>}
    {error && <p className="err" role="alert">{error}</p>}
  </form>;
}
function App() {
  const [items, setItems] = useStored('pennywise.items', []);
  const [budget, setBudget] = useStored('pennywise.budget', '');
  const [filter, setFilter] = useState('All');
  const [query, setQuery] = useState('');
  const [editing, setEditing] = useState(null);
  const left = Math.round(budget * 100) - sum(items);
  const shown = items.filter(x => (filter === 'All' || x.category === filter) && x.text.toLowerCase().includes(query.trim().toLowerCase()));
  return <>
    <aside>
      <h1>Pennywise</h1>
      <p><span>Total spent</span><strong className="big">{usd(sum(items))}</strong></p>
      <h2>Where it went</h2>
      {CATEGORIES.map(c => <div className="pair" key={c}><span>{c}</span><b>{usd(sum(items.filter(x => x.category === c)))}</b></div>)}
      <h2>Spending limit</h2>
      <label>Budget ($)<input type="number" min="0" step="0.01" value={budget} onChange={e => setBudget(e.target.value)} /></label>
      {budget !== '' && <><div className="pair"><span>Remaining</span><b>{usd(left)}</b></div>{left < 0 && <p className="warn" role="alert">Careful, you are over budget.</p>}</>}
    </aside>
    <main>
      <section className="box"><h2>New expense</h2><Form onSave={x => setItems([{ ...x, id: Date.now() + Math.random(), at: Date.now() }, ...items])} /></section>
      <div className="bar">
        <div className="bar" role="group" aria-label="Filter by category">{['All', ...CATEGORIES].map(c => <button key={c} aria-pressed={c === filter} onClick={() => setFilter(c)}>{c}</button>)}</div>
        <input type="search" placeholder="Search expenses…" value={query} onChange={e => setQuery(e.target.value)} />
      </div>
      {!shown.length && <p>{items.length ? 'Nothing matches that.' : 'No expenses yet. Log your first one above.'}</p>}
      <ul>{shown.map(x => <li className="box" key={x.id}>{editing === x.id
        ? <Form item={x} onCancel={() => setEditing(null)} onSave={v => { setItems(items.map(y => y === x ? { ...x, ...v } : y)); setEditing(null); }} />
        : <div className="bar"><div className="what"><b>{x.text}</b><small>{x.category} · {new Date(x.at).toLocaleDateString('en-US', { dateStyle: 'medium' })}</small></div>
          <strong>{usd(x.cents)}</strong>
          <button aria-label={`Edit ${x.text}`} onClick={() => setEditing(x.id)}>✎</button>
          <button aria-label={`Delete ${x.text}`} onClick={() => setItems(items.filter(y => y !== x))}>✕</button></div>}</li>)}</ul>
    </main>
  </>;
}

createRoot(document.getElementById('root')).render(<App />);
