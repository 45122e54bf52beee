import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const usd = n => n.toLocaleString('en-US', { style: 'currency', currency: 'USD' });
const BLANK = { name: '', qty: '', price: '', level: '' }, isLow = p => p.qty <= p.level;
function App() {
  const [stock, setStock] = useState(() => JSON.parse(localStorage.getItem('stockroom') || '[]'));
  const [form, setForm] = useState(BLANK), [error, setError] = useState('');
  const [query, setQuery] = useState(''), [lowOnly, setLowOnly] = useState(false), [sort, setSort] = useState('Name');
  useEffect(() => localStorage.setItem('stockroom', JSON.stringify(stock)), [stock]);
  const reset = () => { setForm(BLANK); setError(''); };
  function submit(e) {
    e.preventDefault();
    const p = { id: form.id ?? Date.now() + Math.random(), name: form.name.trim(), qty: +form.qty, price: +form.price, level: +form.level };
    if (!p.name) return setError('Please enter a product name.');
    if (stock.some(x => x.id !== p.id && x.name.toLowerCase() === p.name.toLowerCase())) return setError('A product with that name already exists.');
    if (form.qty === '' || p.qty < 0 || p.qty % 1) return setError('Quantity must be a whole number, zero or more.');
    if (form.price === '' || p.price < 0) return setError('Unit price must be zero or more.');
    if (p.level < 0) return setError('Reorder level cannot be negative.');
    setStock(form.id ? stock.map(x => x.id === p.id ? p : x) : [...stock, p]); reset();
  }
  const field = (key, label, type) => <label>{label}<input id={key} type={type} step={key === 'price' ? '0.01' : undefined} value={form[key]} onChange={e => setForm({ ...form, [key]: e.target.value })} /></label>;
  const bump = (p, by) => setStock(stock.map(x => x === p ? { ...p, qty: Math.max(0, p.qty + by) } : x));
  const shown = stock.filter(p => (!lowOnly || isLow(p)) && p.name.toLowerCase().includes(query.trim().toLowerCase())).sort((a, b) => sort === 'Name' ? a.name.localeCompare(b.name) : a.qty - b.qty);
  return <><header><h1>Stockroom</h1></header><main>
    <dl className="tiles"><div><dt>Total value</dt><dd>{usd(stock.reduce((t, p) => t + p.qty * p.price, 0))}</dd></div><div><dt>Total units</dt><dd>{stock.reduce((t, p) => t + p.qty, 0)}</dd></div><div><dt>To reorder</dt><dd>{stock.filter(isLow).length}</dd></div></dl>
    <form className="row" noValidate onSubmit={submit}><h2>{form.id ? 'Edit product' : 'New product'}</h2>
      {field('name', 'Product name', 'text')}{field('qty', 'Quantity', 'number')}{field('price', 'Unit price', 'number')}{field('level', 'Reorder level', 'number')}
      <button className="go">{form.id ? 'Save product' : 'Add product'}</button>{form.id && <button type="button" onClick={reset}>Cancel</button>}{error && <p className="err" role="alert">{error}</p>}</form>
    <div className="row"><input placeholder="Find a product" aria-label="Search products" value={query} onChange={e => setQuery(e.target.value)} />
      <label>Sort <select value={sort} onChange={e => setSort(e.target.value)}><option>Name</option><option>Quantity</option></select></label>
      <label><input type="checkbox" checked={lowOnly} onChange={e => setLowOnly(e.target.checked)} /> Low stock only</label></div>
    {!shown.length ? <p>{stock.length ? 'No products match.' : 'No products yet.'}</p> : <div className="scroll"><table>
      <thead><tr>{['Product', 'Quantity', 'Unit price', 'Value', 'Reorder at', 'Status', 'Actions'].map(h => <th key={h}>{h}</th>)}</tr></thead>
      <tbody>{shown.map(p => <tr key={p.id}><td>{p.name}</td><td className="nw"><button disabled={!p.qty} onClick={() => bump(p, -1)}>−</button> <b>{p.qty}</b> <button onClick={() => bump(p, 1)}>+</button></td><td>{usd(p.price)}</td><td>{usd(p.price * p.qty)}</td><td>{p.level}</td>
        <td>{isLow(p) ? <mark>Low stock</mark> : 'OK'} {!p.qty && <mark>Out of stock</mark>}</td>
        <td className="nw"><button onClick={() => { setForm(p); setError(''); document.getElementById('name').focus(); }}>Edit</button> <button onClick={() => { setStock(stock.filter(x => x !== p)); if (form.id === p.id) reset(); }}>Remove</button></td></tr>)}</tbody></table></div>}
  </main></>;
}

createRoot(document.getElementById('root')).render(<App />);
