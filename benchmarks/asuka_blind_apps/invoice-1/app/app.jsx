import React, { useId, useRef, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { useStored } from './storage.js';
import { addDays, isDate, showDate, today } from './dates.js';

const money = c => (c / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
const round = n => Math.round(Number(n.toPrecision(14)));
const number = s => {
  const t = String(s).trim();
  return /^((\d+|\d{1,3}(,\d{3})+)(\.\d*)?|\.\d+)$/.test(t) ? Number(t.replace(/,/g, '')) : NaN;
};
const percent = s => { const t = s.replace(/%\s*$/, '').trim(); const n = t ? number(t) : 0; return n <= 100 ? n : NaN; };
const amount = l => round(l.qty * l.price);
const dueDate = inv => addDays(inv.date, inv.terms);
const status = inv => inv.status === 'Sent' && dueDate(inv) < today() ? 'Overdue' : inv.status;

function totals(inv) {
  const subtotal = inv.lines.reduce((s, l) => s + amount(l), 0);
  const discount = round(subtotal * inv.discount / 100);
  const tax = round((subtotal - discount) * inv.tax / 100);
  return { subtotal, discount, tax, total: subtotal - discount + tax };
}
const blank = n => ({ id: n, number: 'INV-' + String(n).padStart(3, '0'), client: '', address: '', date: today(), terms: 45, lines: [], discount: 0, tax: 0, notes: '', status: 'Draft' });

function Field({ label, error, as: Tag = 'input', inputRef, ...props }) {
  const id = useId();
  return <div className="field">
    <label htmlFor={id}>{label}</label>
    <Tag id={id} ref={inputRef} aria-invalid={!!error} {...props} />
    {error && <p className="error" role="alert">{error}</p>}
  </div>;
}

function PercentField({ label, value, onChange }) {
  const [text, setText] = useState(String(value));
  const before = useRef(value);
  return <Field label={label} inputMode="decimal" value={text}
    error={isNaN(percent(text)) && `Enter 0 to 100. The invoice still uses ${value}%.`}
    onFocus={e => { before.current = value; e.target.select(); }}
    onChange={e => { setText(e.target.value); const n = percent(e.target.value); onChange(isNaN(n) ? before.current : n); }} />;
}

function LineForm({ line, onSave, onCancel }) {
  const empty = { description: '', qty: '1', price: '' };
  const [f, setF] = useState(line ? { description: line.description, qty: String(line.qty), price: (line.price / 100).toFixed(2) } : empty);
  const [errors, setErrors] = useState({});
  const first = useRef();
  const bind = k => ({ value: f[k], error: errors[k], onChange: e => { setF({ ...f, [k]: e.target.value }); setErrors({ ...errors, [k]: null }); } });
  function submit(e) {
    e.preventDefault();
    const qty = number(f.qty), price = number(f.price.replace(/^\s*\$/, '')), errs = {};
    if (!f.description.trim()) errs.description = 'Describe the work.';
    if (!(qty > 0 && qty <= 1e6)) errs.qty = 'Enter a quantity above 0, like 2 or 1.5.';
    if (!(price >= 0 && price <= 1e8)) errs.price = 'Enter a price of 0 or more, like 85.50.';
    else if (Number(price.toFixed(2)) !== price) errs.price = 'Use two decimals at most.';
    setErrors(errs);
    if (Object.keys(errs).length) return;
    onSave({ description: f.description.trim(), qty, price: round(price * 100) });
    setF(empty);
    first.current.focus();
  }
  return <form className="box" onSubmit={submit}>
    <h2>{line ? 'Change this line' : 'Add a line'}</h2>
    <Field label="Description" inputRef={first} autoFocus={!!line} {...bind('description')} />
    <div className="pair">
      <Field label="Quantity" inputMode="decimal" {...bind('qty')} />
      <Field label="Unit price ($)" inputMode="decimal" {...bind('price')} />
    </div>
    <div className="row">
      <button className="primary">{line ? 'Save line' : 'Add line'}</button>
      {line && <button type="button" onClick={onCancel}>Cancel</button>}
    </div>
  </form>;
}

function Editor({ inv, me, clients, update, updateMe }) {
  const [editing, setEditing] = useState(null);
  const [removed, setRemoved] = useState(null);
  const [date, setDate] = useState(inv.date);
  const t = totals(inv);
  const line = inv.lines.find(l => l.id === editing);
  const bind = k => ({ value: inv[k], onChange: e => update({ [k]: e.target.value }) });
  const bindMe = k => ({ value: me[k], onChange: e => updateMe({ [k]: e.target.value }) });
  function saveLine(values) {
    update({ lines: line ? inv.lines.map(l => l === line ? { ...l, ...values } : l) : [...inv.lines, { id: Date.now() + Math.random(), ...values }] });
    setEditing(null);
  }
  return <div className="editor">
    <div className="controls no-print">
      <section className="box">
        <div className="pair">
          <Field label="Client name" list="clients" {...bind('client')} />
          <Field label="Client address" as="textarea" rows={1} {...bind('address')} />
          <Field label="Invoice date" type="date" value={date} error={!isDate(date) && 'Choose a date.'} onChange={e => { setDate(e.target.value); if (isDate(e.target.value)) update({ date: e.target.value }); }} />
          <Field label="Payment terms" as="select" value={inv.terms} onChange={e => update({ terms: +e.target.value })}><option value="45">45 days</option><option value="14">14 days</option></Field>
        </div>
        <datalist id="clients">{clients.map(c => <option key={c} value={c} />)}</datalist>
      </section>
      <LineForm key={line?.id ?? 'new'} line={line} onSave={saveLine} onCancel={() => setEditing(null)} />
      <section className="box">
        <div className="pair">
          <PercentField label="Discount (%)" value={inv.discount} onChange={discount => update({ discount })} />
          <PercentField label="Tax (%)" value={inv.tax} onChange={tax => update({ tax })} />
        </div>
        <Field label="Note on the invoice" as="textarea" rows={2} {...bind('notes')} />
      </section>
      <section className="box">
        <h2>Your details <small>remembered for every invoice</small></h2>
        <Field label="Your business name" {...bindMe('name')} />
        <Field label="Your address and contact" as="textarea" rows={2} {...bindMe('contact')} />
        <Field label="How to pay you" as="textarea" rows={2} {...bindMe('payment')} />
      </section>
    </div>
    <article className="paper" aria-label="Invoice">
      <div className="paper-head"><h2>Invoice <span>{inv.number}</span></h2><p><b>{me.name}</b><br />{me.contact}</p></div>
      <div className="paper-head">
        <div><h3>Billed to</h3><p><b>{inv.client || <span className="muted no-print">No client yet</span>}</b><br />{inv.address}</p></div>
        <div><p>Issued: {showDate(inv.date)}</p><p><b>Due: {showDate(dueDate(inv))}</b></p></div>
      </div>
      {inv.lines.length ? <table className="lines">
        <thead><tr><th>Description</th><th className="n">Qty</th><th className="n">Unit price</th><th className="n">Amount</th><td className="no-print" /></tr></thead>
        <tbody>{inv.lines.map((l, index) => <tr key={l.id} className={l === line ? 'current' : ''}>
          <td className="text">{l.description}</td><td className="n">{l.qty}</td><td className="n">{money(l.price)}</td><td className="n">{money(amount(l))}</td>
          <td className="n no-print">
            <button className="link" aria-label={`Edit ${l.description}`} onClick={() => setEditing(l.id)}>Edit</button>
            <button className="link" aria-label={`Remove ${l.description}`} onClick={() => { setRemoved({ l, index }); update({ lines: inv.lines.filter(x => x !== l) }); }}>Remove</button>
          </td></tr>)}</tbody>
      </table> : <p className="empty no-print">No lines yet. Add the first one and the sums will follow.</p>}
      {removed && <p className="muted no-print" role="status">Line removed. <button className="link" onClick={() => { const lines = [...inv.lines]; lines.splice(removed.index, 0, removed.l); update({ lines }); setRemoved(null); }}>Undo</button></p>}
      <table className="totals"><tbody>
        <tr><th scope="row">Subtotal</th><td className="n">{money(t.subtotal)}</td></tr>
        <tr className={inv.discount ? '' : 'no-print'}><th scope="row">Discount ({inv.discount}%)</th><td className="n">{t.discount ? '−' : ''}{money(t.discount)}</td></tr>
        <tr><th scope="row">Tax ({inv.tax}%)</th><td className="n">{money(t.tax)}</td></tr>
        <tr className="grand"><th scope="row">Total</th><td className="n">{money(t.total)}</td></tr>
      </tbody></table>
      <p className="muted">{inv.status === 'Paid' ? 'Paid, with thanks.' : `Please pay within ${inv.terms} days.`}</p>
      {me.payment && <><h3>How to pay</h3><p>{me.payment}</p></>}
      {inv.notes && <><h3>Note</h3><p>{inv.notes}</p></>}
    </article>
  </div>;
}

function App() {
  const [data, setData, failed] = useStored('invoices', { next: 2, open: 1, invoices: [blank(1)], me: { name: '', contact: '', payment: '' } });
  const inv = data.invoices.find(i => i.id === data.open);
  const patch = (id, p) => setData(d => ({ ...d, invoices: d.invoices.map(i => i.id === id ? { ...i, ...p } : i) }));
  const open = id => { setData(d => ({ ...d, open: id })); window.scrollTo(0, 0); };
  function create(from) {
    setData(d => {
      const fresh = blank(d.next);
      const made = from ? { ...from, id: fresh.id, number: fresh.number, date: fresh.date, status: 'Draft' } : fresh;
      return { ...d, next: d.next + 1, open: made.id, invoices: [...d.invoices, made] };
    });
    window.scrollTo(0, 0);
  }
  const remove = i => confirm(`Delete ${i.number}? This can't be undone.`) && setData(d => ({ ...d, invoices: d.invoices.filter(x => x.id !== i.id) }));
  const sum = (...states) => money(data.invoices.filter(i => states.includes(status(i))).reduce((s, i) => s + totals(i).total, 0));
  function print() {
    const title = document.title;
    document.title = `${inv.number} ${inv.client}`.trim();
    window.print();
    document.title = title;
  }
  return <>
    <header className="no-print"><h1>Invoices</h1><span className="muted">{failed ? 'This browser could not save your changes.' : 'Saved on this device as you go'}</span><button onClick={() => create()}>New invoice</button></header>
    <main>
      {inv && <>
        <div className="toolbar no-print">
          <Field label="Status" as="select" value={inv.status} onChange={e => patch(inv.id, { status: e.target.value })}><option>Draft</option><option>Sent</option><option>Paid</option></Field>
          <a href="#all">All invoices ({data.invoices.length})</a>
          <button onClick={() => create(inv)}>Duplicate</button>
          <button className="primary" onClick={print}>Print or save as PDF</button>
        </div>
        <Editor key={inv.id} inv={inv} me={data.me} clients={[...new Set(data.invoices.filter(i => i !== inv).map(i => i.client).filter(Boolean))]} update={p => patch(inv.id, p)} updateMe={p => setData(d => ({ ...d, me: { ...d.me, ...p } }))} />
      </>}
      <section id="all" className="box no-print">
        <h2>All invoices</h2>
        {data.invoices.length ? <>
          <p className="muted">Sent and unpaid: {sum('Sent', 'Overdue')} · Overdue: {sum('Overdue')} · Paid: {sum('Paid')}</p>
          <table className="list"><thead><tr><th>Number</th><th>Client</th><th>Due</th><th>Status</th><th className="n">Total</th><td /></tr></thead>
            <tbody>{[...data.invoices].reverse().map(i => <tr key={i.id} className={i === inv ? 'current' : ''}>
              <td>{i.number}</td><td className="text">{i.client || 'No client yet'}</td><td>{showDate(dueDate(i))}</td><td><span className={'tag ' + status(i)}>{status(i)}</span></td><td className="n">{money(totals(i).total)}</td>
              <td className="n"><button className="link" aria-label={`Open ${i.number}`} onClick={() => open(i.id)}>Open</button><button className="link" aria-label={`Delete ${i.number}`} onClick={() => remove(i)}>Delete</button></td>
            </tr>)}</tbody></table>
        </> : <p className="empty">No invoices. Choose “New invoice” to start one.</p>}
      </section>
    </main>
  </>;
}
createRoot(document.getElementById('root')).render(<App />);
