import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

import products from '../products.json';

const usd = c => '$' + (c / 100).toFixed(2), cents = p => Math.round(p.price * 100);
const Sum = ({ name, children }) => <div className="row spread"><span>{name}</span><b>{children}</b></div>;
function Checkout({ onOrder, onCancel }) {
  const [errors, setErrors] = useState({});
  function submit(e) {
    e.preventDefault();
    const f = Object.fromEntries(new FormData(e.target)), found = {};
    if (!f.name.trim()) found.name = 'Please tell us your name.';
    if (!/^[^\s@]+@[^\s@]+\.[^\s@]+$/.test(f.email.trim())) found.email = "That email doesn't look right.";
    if (!f.address.trim()) found.address = 'We need an address to deliver to.';
    setErrors(found);
    if (!Object.keys(found).length) onOrder(f.name.trim());
  }
  return <form className="pay" noValidate onSubmit={submit}><h3>Your details</h3>
    {[['name', 'Name'], ['email', 'Email'], ['address', 'Delivery address']].map(([k, label]) => <div key={k}><label>{label}<input name={k} type={k === 'email' ? k : 'text'} aria-invalid={!!errors[k]} /></label>{errors[k] && <span className="err">{errors[k]}</span>}</div>)}
    <button className="buy">Place order</button><button type="button" onClick={onCancel}>Not yet</button></form>;
}
function App() {
  const [cart, setCart] = useState(() => JSON.parse(localStorage.getItem('stall') || '{}'));
  const [category, setCategory] = useState('All'), [query, setQuery] = useState(''), [order, setOrder] = useState(0);
  const [code, setCode] = useState(''), [coupon, setCoupon] = useState(false), [badCode, setBadCode] = useState(false);
  const [paying, setPaying] = useState(false), [receipt, setReceipt] = useState(null);
  useEffect(() => localStorage.setItem('stall', JSON.stringify(cart)), [cart]);
  const setQty = (p, n) => { setCart({ ...cart, [p.name]: Math.min(n, p.stock) }); setReceipt(null); };
  const lines = products.filter(p => cart[p.name] > 0), subtotal = lines.reduce((t, p) => t + cents(p) * cart[p.name], 0);
  const shipping = subtotal < 5000 ? 495 : 0, discount = coupon ? Math.round(subtotal / 10) : 0, total = subtotal + shipping - discount;
  const shown = products.filter(p => ['All', p.category].includes(category) && p.name.toLowerCase().includes(query.trim().toLowerCase())).sort((a, b) => order * (a.price - b.price));
  function apply(e) { e.preventDefault(); const ok = code.trim().toUpperCase() === 'MARKET10'; setBadCode(!ok); if (ok) { setCoupon(true); setCode(''); } }
  function empty() { setCart({}); setCoupon(false); setPaying(false); setBadCode(false); setCode(''); }
  return <><header><h1>The Market Stall</h1></header><main>
    <section><div className="row">{['All', ...new Set(products.map(p => p.category))].map(c => <button key={c} aria-pressed={c === category} onClick={() => setCategory(c)}>{c}</button>)}
      <input type="search" placeholder="Search products" value={query} onChange={e => setQuery(e.target.value)} />
      <select aria-label="Sort products" value={order} onChange={e => setOrder(+e.target.value)}><option value="0">Featured</option><option value="1">Price: low to high</option><option value="-1">Price: high to low</option></select></div>
      {!shown.length && <p>No products found.</p>}
      <div className="grid">{shown.map(p => <div className="product" key={p.name}><small>{p.category}</small><h3>{p.name}</h3><p>{usd(cents(p))}</p>
        {p.stock ? <button className="buy" onClick={() => setQty(p, (cart[p.name] || 0) + 1)}>Add to cart</button> : <b className="err">Sold out</b>}</div>)}</div></section>
    <aside><h2>Cart</h2>
      {receipt && <div className="thanks" role="status"><h3>Thank you, {receipt.name}!</h3>Your order total is {usd(receipt.total)}.</div>}
      {!lines.length ? <p>Your cart is empty.</p> : <>
        {lines.map(p => <div className="line" key={p.name}><Sum name={p.name}>{usd(cents(p) * cart[p.name])}</Sum><div className="row">
          <button aria-label={`Decrease quantity of ${p.name}`} disabled={cart[p.name] <= 1} onClick={() => setQty(p, cart[p.name] - 1)}>−</button><span>{cart[p.name]}</span>
          <button aria-label={`Increase quantity of ${p.name}`} disabled={cart[p.name] >= p.stock} onClick={() => setQty(p, cart[p.name] + 1)}>+</button><button onClick={() => setQty(p, 0)}>Remove</button></div>
          {cart[p.name] >= p.stock && <small>That's all we have.</small>}</div>)}
        <form className="row" onSubmit={apply}><input aria-label="Coupon code" placeholder="Coupon code" size="14" value={code} onChange={e => setCode(e.target.value)} /><button>Apply</button>{badCode && <span className="err" role="alert">We don't recognise that code.</span>}</form>
        <div className="sums"><Sum name="Subtotal">{usd(subtotal)}</Sum>{coupon && <Sum name="Discount (10%)">−{usd(discount)}</Sum>}<Sum name="Shipping">{shipping ? usd(shipping) : 'Free'}</Sum><Sum name="Total">{usd(total)}</Sum></div>
        {paying ? <Checkout onCancel={() => setPaying(false)} onOrder={name => { setReceipt({ name, total }); empty(); }} /> : <div className="row spread"><button onClick={empty}>Empty cart</button><button className="buy" onClick={() => setPaying(true)}>Checkout</button></div>}</>}
    </aside></main></>;
}

createRoot(document.getElementById('root')).render(<App />);
