import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { copyText } from './copy.js';
import { useStored } from './storage.js';
import { addDays, daysBetween, isDate, showDate, today } from './dates.js';

const TERM_DAYS = 24, GRACE_DAYS = 30, LATE_FEE = 1500;
const money = c => (c / 100).toLocaleString('en-US', { style: 'currency', currency: 'USD' });
const plural = (n, word) => `${n} ${word}${n === 1 ? '' : 's'}`;
const newId = () => Date.now() + Math.random();
const cents = s => {
  const t = s.trim().replace(/^\$\s*/, '');
  return /^((\d{1,10}|\d{1,3}(,\d{3}){1,2})(\.\d{0,2})?|\.\d{1,2})$/.test(t) ? Math.round(Number(t.replace(/,/g, '')) * 100) : NaN;
};
const BAD_AMOUNT = 'Enter an amount above zero in dollars and cents, like 250 or 99.50.';
const sum = (list, key) => list.reduce((s, x) => s + x[key], 0);
function describe(inv, now) {
  const paid = sum(inv.payments, 'amount'), due = addDays(inv.sent, TERM_DAYS), days = daysBetween(now, due);
  // The fee falls on an invoice still unpaid when the grace period ends. A write-off stops the clock.
  const lastDay = addDays(due, GRACE_DAYS);
  const late = (inv.writtenOff || now) > lastDay && sum(inv.payments.filter(p => p.date <= lastDay), 'amount') < inv.amount;
  const fee = late && !inv.feeWaived ? LATE_FEE : 0, unpaid = Math.max(0, inv.amount + fee - paid);
  const left = inv.writtenOff ? 0 : unpaid;
  return { ...inv, paid, fee, left, lost: unpaid - left, due, days, overdue: left > 0 && days < 0 };
}
function reminder(inv) {
  const date = d => showDate(d, { day: 'numeric', month: 'long', year: 'numeric' });
  return `Dear ${inv.client},\n\nThis is a friendly reminder that ${money(inv.left)} is left to pay on my invoice of ${date(inv.sent)}, which ${inv.days < 0 ? 'was' : 'is'} due on ${date(inv.due)}.${inv.fee ? ` This includes a late fee of ${money(inv.fee)}.` : ''}\n\nIf you have already paid, please ignore this message. Many thanks!`;
}

function InvoiceForm({ invoice, onSave, onCancel }) {
  const [client, setClient] = useState(invoice?.client ?? '');
  const [amount, setAmount] = useState(invoice ? (invoice.amount / 100).toFixed(2) : '');
  const [sent, setSent] = useState(invoice?.sent ?? today());
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const value = cents(amount);
    if (!client.trim()) return setError("Enter the client's name.");
    if (!(value > 0)) return setError(BAD_AMOUNT);
    if (invoice && value + invoice.fee < invoice.paid) return setError(`The amount can't be less than the ${money(invoice.paid)} already paid.`);
    if (!isDate(sent)) return setError('Enter the date you sent it.');
    onSave({ client: client.trim().replace(/\s+/g, ' '), amount: value, sent });
    setClient(''); setAmount(''); setSent(today()); setError('');
  }
  return <form className="invoice-form" onSubmit={submit} onChange={() => setError('')} noValidate>
    <label>Client<input list="clients" autoFocus={!!invoice} value={client} onChange={e => setClient(e.target.value)} /></label>
    <label>Amount ($)<input inputMode="decimal" value={amount} onChange={e => setAmount(e.target.value)} /></label>
    <label>Date sent<input type="date" value={sent} onChange={e => setSent(e.target.value)} /></label>
    <button className="main">{invoice ? 'Save changes' : 'Add invoice'}</button>
    {onCancel && <button type="button" onClick={onCancel}>Cancel</button>}
    {error && <p className="error" role="alert">{error}</p>}
  </form>;
}

function Invoice({ inv, update, remove }) {
  const [editing, setEditing] = useState(false);
  const [amount, setAmount] = useState('');
  const [error, setError] = useState('');
  const [copied, setCopied] = useState(null);
  useEffect(() => setCopied(null), [inv.left, inv.due, inv.client]);
  function pay(value) {
    if (!(value > 0)) return setError(BAD_AMOUNT);
    if (value > inv.left) return setError(`That is more than the ${money(inv.left)} left on this invoice.`);
    update({ payments: [...inv.payments, { id: newId(), amount: value, date: today() }] }, 'Payment recorded.');
    setAmount(''); setError('');
  }
  const state = inv.writtenOff ? `Written off: ${money(inv.lost)}` : !inv.left ? 'Paid in full' : inv.overdue ? `Overdue by ${plural(-inv.days, 'day')}` : inv.days ? `Due in ${plural(inv.days, 'day')}` : 'Due today';
  return <li className={'invoice' + (inv.overdue ? ' late' : inv.left ? '' : ' settled')}>
    {editing ? <InvoiceForm invoice={inv} onSave={p => { update(p, 'Invoice changed.'); setEditing(false); }} onCancel={() => setEditing(false)} /> : <>
      <div className="head"><h3>{inv.client}</h3><span className="badge">{state}</span><p className="left"><b>{money(inv.left)}</b> left</p></div>
      <div className="meta"><p>Sent {showDate(inv.sent)} · Due {showDate(inv.due)}</p><p>Invoiced {money(inv.amount)} · Received {money(inv.paid)}</p></div>
      {inv.fee > 0 && <p className="fee">Late fee of {money(inv.fee)} added. {inv.left >= inv.fee && <button className="text" onClick={() => update({ feeWaived: true }, 'Late fee waived.')}>Waive fee</button>}</p>}
      {inv.payments.length > 0 && <ul className="payments">{inv.payments.map(p => <li key={p.id}>Payment of {money(p.amount)}, entered {showDate(p.date)} <button className="text" aria-label={`Remove payment of ${money(p.amount)}`} onClick={() => update({ payments: inv.payments.filter(x => x !== p) }, 'Payment removed.')}>Remove</button></li>)}</ul>}
      <div className="foot">
        {inv.left > 0 && <form onSubmit={e => { e.preventDefault(); pay(cents(amount)); }}>
          <label>Payment ($)<input inputMode="decimal" value={amount} onChange={e => { setAmount(e.target.value); setError(''); }} /></label>
          <button>Record payment</button><button type="button" className="text" onClick={() => pay(inv.left)}>Settle the rest</button>
        </form>}
        <div className="tools">
          {inv.left > 0 && <><button className="text" onClick={async () => setCopied(await copyText(reminder(inv)))}>Copy reminder</button><button className="text" onClick={() => update({ writtenOff: today() }, 'Invoice written off.')}>Write off</button></>}
          {inv.writtenOff && <button className="text" onClick={() => update({ writtenOff: null }, 'Invoice reopened.')}>Reopen</button>}
          <button className="text" onClick={() => setEditing(true)}>Edit</button><button className="text" onClick={remove}>Delete</button></div>
      </div>
      {copied !== null && <p role="status">{copied ? 'Reminder copied. Paste it into an email.' : `Copying was blocked, so here is the text: ${reminder(inv)}`}</p>}
      {error && <p className="error" role="alert">{error}</p>}
    </>}
  </li>;
}

function exportCsv(list) {
  const dollars = c => (c / 100).toFixed(2);
  const rows = list.map(i => [`"${i.client.replace(/"/g, '""')}"`, i.sent, i.due, dollars(i.amount), dollars(i.fee), dollars(i.paid), dollars(i.lost), dollars(i.left)].join(','));
  const a = document.createElement('a');
  a.href = URL.createObjectURL(new Blob(['\ufeff' + ['Client,Sent,Due,Amount,Late fee,Received,Written off,Left', ...rows].join('\r\n')], { type: 'text/csv' }));
  a.download = `invoices-${today()}.csv`;
  a.click();
}
const FILTERS = { All: () => true, Unpaid: i => i.left > 0, Overdue: i => i.overdue, Paid: i => !i.left && !i.writtenOff };

function App() {
  const [stored, setStored, failed] = useStored('receivables', []);
  const [filter, setFilter] = useState('All');
  const [search, setSearch] = useState('');
  const [now, setNow] = useState(today);
  useEffect(() => { const t = setInterval(() => setNow(today()), 1000); return () => clearInterval(t); }, []);
  const all = stored.map(i => describe(i, now)).sort((a, b) => !a.left - !b.left || a.due.localeCompare(b.due));
  const shown = all.filter(i => FILTERS[filter](i) && i.client.toLowerCase().includes(search.trim().toLowerCase()));
  const [history, setHistory] = useState([]);
  useEffect(() => { // Another tab's changes make these snapshots stale.
    const forget = () => setHistory([]);
    window.addEventListener('storage', forget);
    return () => window.removeEventListener('storage', forget);
  }, []);
  const change = (next, label) => { setHistory([...history, { before: stored, label }]); setStored(next); };
  const undo = () => { setStored(history.at(-1).before); setHistory(history.slice(0, -1)); };
  const billed = sum(all, 'amount') + sum(all, 'fee');
  const clients = new Map();
  for (const i of all) {
    const key = i.client.toLowerCase(), c = clients.get(key) ?? { name: i.client, left: 0, late: 0 };
    clients.set(key, { ...c, left: c.left + i.left, late: c.late + (i.overdue ? i.left : 0) });
  }
  const owing = [...clients.values()].filter(c => c.left).sort((a, b) => b.left - a.left);
  return <div className="page">
    <aside>
      <h1>Who owes me</h1>
      <p className="figure">Total outstanding <b>{money(sum(all, 'left'))}</b></p>
      <p className="figure small">Of which overdue <b>{money(sum(all.filter(i => i.overdue), 'left'))}</b></p>
      <p className="figure small plain">Percentage paid <b>{billed ? Number((sum(all, 'paid') / billed * 100).toFixed(2)) : 0}%</b></p>
      <p className="figure small plain">Total written off <b>{money(sum(all, 'lost'))}</b></p>
      <h2>Owed by client</h2>
      {owing.length ? <ul>{owing.map(c => <li key={c.name}><span>{c.name}</span> <b>{money(c.left)}</b>{c.late > 0 && <small> {money(c.late)} overdue</small>}</li>)}</ul> : <p>Nobody owes you anything.</p>}
    </aside>
    <main>
      {failed && <p className="error" role="alert">This browser could not save your changes.</p>}
      <section className="new"><h2>New invoice <small>due {TERM_DAYS} days after you send it</small></h2>
        <InvoiceForm onSave={i => { change([...stored, { ...i, id: newId(), payments: [] }], 'Invoice added.'); setFilter('All'); setSearch(''); }} /></section>
      <datalist id="clients">{[...clients.values()].map(c => <option key={c.name} value={c.name} />)}</datalist>
      {all.length > 0 && <div className="filters">
        {Object.keys(FILTERS).map(f => <button key={f} aria-pressed={filter === f} onClick={() => setFilter(f)}>{f} ({all.filter(FILTERS[f]).length})</button>)}
        <input type="search" aria-label="Search clients" placeholder="Search clients" value={search} onChange={e => setSearch(e.target.value)} />
        <button className="text" onClick={() => exportCsv(all)}>Export CSV</button>
      </div>}
      {!shown.length && <p className="empty">{all.length ? 'No invoices match.' : 'No invoices yet. Add the first one above.'}</p>}
      <ul aria-label="Invoices">{shown.map(inv => <Invoice key={inv.id} inv={inv}
        update={(p, label) => change(stored.map(i => i.id === inv.id ? { ...i, ...p } : i), label)}
        remove={() => change(stored.filter(i => i.id !== inv.id), 'Invoice deleted.')} />)}</ul>
      {history.length > 0 && <div className="undo"><span role="status">Last change: {history.at(-1).label}</span><button onClick={undo}>Undo</button></div>}
    </main>
  </div>;
}
createRoot(document.getElementById('root')).render(<App />);
