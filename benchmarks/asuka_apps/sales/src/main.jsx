import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

import seed from '../sales.json';

const PRODUCTS = ['Beans', 'Grinder', 'Machine'], REGIONS = ['North', 'South', 'East', 'West'], NONE = { q: '', region: 'All', product: 'All', from: '', to: '' };
const oldest = (a, b) => a.date.localeCompare(b.date) || a.id - b.id;
const SORTS = { Newest: (a, b) => oldest(b, a), Oldest: oldest, 'Highest amount': (a, b) => b.amount - a.amount, 'Lowest amount': (a, b) => a.amount - b.amount };
const usd = c => (Math.round(c) / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' }), sum = l => l.reduce((t, s) => t + Math.round(s.amount * 100), 0);
function Field({ label, options, ...props }) {
  const id = React.useId();
  return <div className="f"><label htmlFor={id}>{label}</label>{options ? <select id={id} {...props}>{options.map(o => <option key={o}>{o}</option>)}</select> : <input id={id} {...props} />}</div>;
}
function Drawer({ onSave, onClose }) {
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const f = Object.fromEntries(new FormData(e.target));
    if (!f.customer.trim()) return setError('Customer is required.');
    if (!(f.amount > 0)) return setError('Amount must be greater than zero.');
    if (!f.date) return setError('Date is required.');
    onSave({ ...f, customer: f.customer.trim(), amount: +f.amount });
  }
  return <div className="veil" onKeyDown={e => e.key === 'Escape' && onClose()}><form role="dialog" aria-modal="true" aria-label="New sale" noValidate onSubmit={submit}><h2>New sale</h2>
    <Field label="Customer" name="customer" autoFocus /><Field label="Amount" name="amount" type="number" step="0.01" /><Field label="Date" name="date" type="date" defaultValue={new Date().toLocaleDateString('sv')} /><Field label="Product" name="product" options={PRODUCTS} /><Field label="Region" name="region" options={REGIONS} />
    {error && <p className="err" role="alert">{error}</p>}<button className="go">Save sale</button> <button type="button" onClick={onClose}>Cancel</button></form></div>;
}
function App() {
  const [sales, setSales] = useState(() => JSON.parse(localStorage.getItem('sales')) ?? seed.map((s, id) => ({ ...s, id })));
  const [f, setF] = useState(NONE), [sort, setSort] = useState('Newest'), [wanted, setPage] = useState(1), [adding, setAdding] = useState(false);
  useEffect(() => localStorage.setItem('sales', JSON.stringify(sales)), [sales]);
  const bind = k => ({ value: f[k], onChange: e => { setF({ ...f, [k]: e.target.value }); setPage(1); } });
  const rows = sales.filter(s => s.customer.toLowerCase().includes(f.q.trim().toLowerCase()) && ['All', s.region].includes(f.region) && ['All', s.product].includes(f.product) && s.date >= f.from && (!f.to || s.date <= f.to)).sort(SORTS[sort]);
  const pages = Math.ceil(rows.length / 10) || 1, page = Math.min(wanted, pages), total = sum(rows);
  return <><aside><h2>Filters</h2><Field label="Search" type="search" placeholder="Customer name" {...bind('q')} /><Field label="Region" options={['All', ...REGIONS]} {...bind('region')} /><Field label="Product" options={['All', ...PRODUCTS]} {...bind('product')} /><Field label="From" type="date" {...bind('from')} /><Field label="To" type="date" {...bind('to')} /><button onClick={() => { setF(NONE); setPage(1); }}>Clear filters</button></aside>
    <main><div className="row"><h1>Sales dashboard</h1><button className="go" onClick={() => setAdding(true)}>Add sale</button></div>
      <div className="row"><div className="card kpi">Total revenue <b>{usd(total)}</b></div><div className="card kpi">Orders <b>{rows.length}</b></div><div className="card kpi">Average order <b>{usd(total / (rows.length || 1))}</b></div></div>
      <section className="card"><h2>Revenue by region</h2>{REGIONS.map(r => { const n = sum(rows.filter(s => s.region === r)); return <div className="region" key={r}><span>{r}</span><b>{usd(n)}</b><i style={{ width: `${100 * n / (total || 1)}%` }} /></div>; })}</section>
      <section className="card"><div className="row"><h2>Sales</h2><Field label="Sort" options={Object.keys(SORTS)} value={sort} onChange={e => { setSort(e.target.value); setPage(1); }} /></div>
        {!rows.length ? <p>No sales match these filters.</p> : <table><thead><tr>{['Date', 'Customer', 'Product', 'Region', 'Amount', ''].map(h => <th key={h}>{h}</th>)}</tr></thead><tbody>{rows.slice(page * 10 - 10, page * 10).map(s => <tr key={s.id}>
          <td>{new Date(s.date + 'T00:00').toLocaleDateString('en-US', { dateStyle: 'medium' })}</td><td>{s.customer}</td><td>{s.product}</td><td>{s.region}</td><td>{usd(s.amount * 100)}</td><td><button aria-label={`Delete sale to ${s.customer}`} onClick={() => confirm('Delete this sale?') && setSales(sales.filter(x => x !== s))}>✕</button></td></tr>)}</tbody></table>}
        <div className="row"><button disabled={page === 1} onClick={() => setPage(page - 1)}>Previous</button><span>Page {page} of {pages}</span><button disabled={page === pages} onClick={() => setPage(page + 1)}>Next</button></div></section></main>
    {adding && <Drawer onClose={() => setAdding(false)} onSave={s => { setSales([...sales, { ...s, id: Math.max(0, ...sales.map(x => x.id)) + 1 }]); setPage(1); setAdding(false); }} />}</>;
}

createRoot(document.getElementById('root')).render(<App />);
