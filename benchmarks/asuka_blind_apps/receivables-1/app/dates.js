// Calendar days are kept as YYYY-MM-DD strings, in local time.
const pad = (n, width = 2) => String(n).padStart(width, '0');
export const iso = d => `${pad(d.getFullYear(), 4)}-${pad(d.getMonth() + 1)}-${pad(d.getDate())}`;
export const toDate = s => new Date(s + 'T12:00:00');
export const today = () => iso(new Date());
export const isDate = s => /^\d{4}-\d\d-\d\d$/.test(s) && !isNaN(toDate(s));
export const addDays = (s, n) => { const d = toDate(s); d.setDate(d.getDate() + n); return iso(d); };
export const daysBetween = (a, b) => Math.round((toDate(b) - toDate(a)) / 864e5);
export const showDate = (s, options = { day: 'numeric', month: 'short', year: 'numeric' }) => toDate(s).toLocaleDateString('en-GB', options);
