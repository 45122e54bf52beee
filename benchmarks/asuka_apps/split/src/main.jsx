import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const usd = c => '$' + (Math.round(c + 1e-7) / 100).toFixed(2), EMPTY = { items: [], tip: '0', tax: '0', payer: '' };
function App() {
  const [bill, setBill] = useState(() => JSON.parse(localStorage.getItem('shares')) ?? { ...EMPTY, friends: [], round: false }), [toast, setToast] = useState(null);
  useEffect(() => localStorage.setItem('shares', JSON.stringify(bill)), [bill]);
  useEffect(() => { const t = setTimeout(() => setToast(null), 5000); return () => clearTimeout(t); }, [toast]);
  const { friends, items } = bill, warn = text => setToast({ text }), set = patch => { setBill({ ...bill, ...patch }); setToast(null); };
  const sum = list => list.reduce((t, i) => t + i.cents, 0), subtotal = sum(items), tip = Math.max(0, +bill.tip) / 100, tax = Math.max(0, +bill.tax) / 100;
  const payer = friends.includes(bill.payer) ? bill.payer : '';
  function share(f) {
    const c = Math.round((sum(items.filter(i => i.who === f)) + sum(items.filter(i => !i.who)) / friends.length) * (1 + tip + tax) + 1e-7);
    return bill.round ? Math.ceil(c / 100) * 100 : c;
  }
  function addFriend(e) {
    e.preventDefault();
    const name = e.target.elements.friend.value.trim();
    if (!name) return warn('Type a name first.');
    if (friends.some(f => f.toLowerCase() === name.toLowerCase())) return warn('Someone with that name is already at the table.');
    set({ friends: [...friends, name] }); e.target.reset();
  }
  function addItem(e) {
    e.preventDefault();
    const f = Object.fromEntries(new FormData(e.target)), cents = Math.round(f.price * 100);
    if (!f.dish.trim()) return warn('The item needs a name.');
    if (!(cents > 0)) return warn('The price must be above zero.');
    set({ items: [...items, { name: f.dish.trim(), cents, who: f.who }] }); e.target.reset();
  }
  const options = friends.map(f => <option key={f} value={f}>{f}</option>);
  return <main><h1>Fair shares</h1><div className="grid">
    <section><h2>At the table</h2><form className="row" onSubmit={addFriend}><input name="friend" placeholder="Friend's name" aria-label="Friend's name" /><button className="go">Add friend</button></form>
      <ul>{friends.map(f => <li className="line" key={f}><span>{f}</span><b>{usd(share(f))}</b><button aria-label={`Remove ${f}`} onClick={() => items.some(i => i.who === f) ? warn('Delete their items before removing them.') : set({ friends: friends.filter(x => x !== f) })}>×</button></li>)}</ul>
      <label><input type="checkbox" checked={bill.round} onChange={e => set({ round: e.target.checked })} /> Round up</label></section>
    <section><h2>The receipt</h2>{!friends.length ? <p>Seat a friend to start on the receipt.</p> : <form className="row" noValidate onSubmit={addItem}><label>Item<input name="dish" /></label><label>Price<input name="price" type="number" step="0.01" /></label><label>Who had it<select name="who"><option value="">Everyone</option>{options}</select></label><button className="go">Add item</button></form>}
      <ul>{items.map((i, n) => <li className="line" key={n}><span>{i.name}<small>{i.who || 'Everyone'}</small></span><b>{usd(i.cents)}</b><button aria-label={`Delete ${i.name}`} onClick={() => set({ items: items.filter(x => x !== i) })}>×</button></li>)}</ul></section>
    <section><h2>The damage</h2><div className="row"><label>Tip %<input type="number" min="0" step="any" value={bill.tip} onChange={e => set({ tip: e.target.value })} /></label><label>Tax %<input type="number" min="0" step="any" value={bill.tax} onChange={e => set({ tax: e.target.value })} /></label></div>
      {Object.entries({ Subtotal: 1, Tip: tip, Tax: tax, Total: 1 + tip + tax }).map(([k, v]) => <div className="line" key={k}><span>{k}</span><b>{usd(subtotal * v)}</b></div>)}</section>
    <section><h2>Settling up</h2><label>Paid by<select value={payer} onChange={e => set({ payer: e.target.value })}><option value="">Choose someone…</option>{options}</select></label>
      {payer && friends.filter(f => f !== payer).map(f => <p key={f}>{f} owes {payer} {usd(share(f))}</p>)}<p><button onClick={() => set(EMPTY)}>New bill</button></p></section></div>
    {toast && <div className="toast" role="alert">{toast.text}</div>}</main>;
}

createRoot(document.getElementById('root')).render(<App />);
