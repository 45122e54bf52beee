import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

const PRICES = { Basic: 7, Standard: 12, Premium: 23 }, TITLES = ['Your account', 'About you', 'Choose a plan', 'Review'];
const BLANK = { step: 1, email: '', password: '', confirm: '', name: '', age: '', country: 'Australia', plan: 'Basic', seats: '1', billing: 'Monthly', terms: false };
const taken = () => JSON.parse(localStorage.getItem('huddle.emails') || '[]');
function check(d) {
  const e = {}, email = d.email.trim().toLowerCase();
  if (d.step === 1) {
    if (!email) e.email = 'Enter your email.';
    else if (!/^[^\s@]+@[^\s@]+\.[^\s@]+$/.test(email)) e.email = 'That is not a valid email address.';
    else if (taken().includes(email)) e.email = 'This email has already signed up.';
    if (d.password.length < 8) e.password = 'Too short: use at least 8 characters.';
    else if (!/\d/.test(d.password)) e.password = 'Your password must include a digit.';
    if (d.confirm !== d.password) e.confirm = "The passwords don't match.";
  }
  if (d.step === 2 && !d.name.trim()) e.name = 'Enter your name.';
  if (d.step === 2 && !(d.age >= 18)) e.age = 'You must be at least 18.';
  if (d.step === 3 && !(d.seats >= 1 && d.seats % 1 === 0)) e.seats = 'Enter a whole number of seats, 1 or more.';
  if (d.step === 4 && !d.terms) e.terms = 'Please accept the terms to continue.';
  return e;
}
function App() {
  const [d, setD] = useState(() => JSON.parse(localStorage.getItem('huddle.draft')) ?? BLANK), [errors, setErrors] = useState({});
  useEffect(() => localStorage.setItem('huddle.draft', JSON.stringify(d)), [d]);
  const set = (k, v) => { setD({ ...d, [k]: v }); setErrors({ ...errors, [k]: '' }); }, go = next => { setD(next); setErrors({}); };
  const error = k => errors[k] && <p className="err" role="alert">{errors[k]}</p>;
  const field = (k, label, type) => <div className="field"><label htmlFor={k}>{label}</label><input id={k} type={type} value={d[k]} aria-invalid={!!errors[k]} onChange={e => set(k, e.target.value)} />{error(k)}</div>;
  const radio = (k, v, note) => <label key={v}><input type="radio" name={k} checked={d[k] === v} onChange={() => set(k, v)} /> {v} {note && <small>{note}</small>}</label>;
  const yearly = d.billing === 'Yearly', total = `$${(PRICES[d.plan] * Math.max(0, Math.floor(d.seats)) * (yearly ? 10 : 1)).toLocaleString('en-US')} per ${yearly ? 'year' : 'month'}`;
  function submit(e) {
    e.preventDefault();
    const found = check(d);
    if (Object.keys(found).length) return setErrors(found);
    if (d.step < 4) return go({ ...d, step: d.step + 1 });
    localStorage.setItem('huddle.emails', JSON.stringify([...taken(), d.email.trim().toLowerCase()]));
    go({ ...BLANK, name: d.name, step: 5 });
  }
  const restart = <button type="button" onClick={() => go(BLANK)}>Start over</button>;
  if (d.step === 5) return <main><h1>Welcome aboard, {d.name}!</h1><p>Your workspace is ready.</p>{restart}</main>;
  return <main><small>Step {d.step} of 4</small><progress max="4" value={d.step} aria-label="Progress" /><h1>{TITLES[d.step - 1]}</h1><form noValidate onSubmit={submit}>
    {d.step === 1 && <>{field('email', 'Work email', 'email')}{field('password', 'Password', 'password')}
      {d.password && <small>Strength: <b>{d.password.length < 8 ? 'Weak' : d.password.length < 12 ? 'Fair' : 'Strong'}</b></small>}{field('confirm', 'Confirm password', 'password')}</>}
    {d.step === 2 && <>{field('name', 'Full name', 'text')}{field('age', 'Age', 'number')}<div className="field"><label htmlFor="country">Country</label><select id="country" value={d.country} onChange={e => set('country', e.target.value)}>{['Australia', 'Brazil', 'Canada', 'France', 'Germany', 'India', 'Japan', 'United Kingdom', 'United States', 'Elsewhere'].map(c => <option key={c}>{c}</option>)}</select></div></>}
    {d.step === 3 && <><fieldset><legend>Plan</legend>{Object.entries(PRICES).map(([p, n]) => radio('plan', p, `$${n} a seat each month`))}</fieldset>{field('seats', 'Number of seats', 'number')}
      <fieldset><legend>Billing</legend>{radio('billing', 'Monthly')}{radio('billing', 'Yearly', 'two months free')}</fieldset><p>Total: <b>{total}</b></p></>}
    {d.step === 4 && <><dl>{Object.entries({ Email: d.email, Name: d.name, Age: d.age, Country: d.country, Plan: d.plan, Seats: d.seats, Billing: d.billing, Total: total }).map(([k, v]) => <React.Fragment key={k}><dt>{k}</dt><dd>{v}</dd></React.Fragment>)}</dl>
      <label><input type="checkbox" checked={d.terms} onChange={e => set('terms', e.target.checked)} /> I accept the terms of service</label>{error('terms')}</>}
    <nav>{d.step > 1 && <><button type="button" onClick={() => go({ ...d, step: d.step - 1 })}>Back</button>{restart}</>}<button className="next">{d.step === 4 ? 'Create account' : 'Next'}</button></nav>
  </form></main>;
}

createRoot(document.getElementById('root')).render(<App />);
