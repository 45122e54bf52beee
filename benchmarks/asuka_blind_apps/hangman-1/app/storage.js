import { useEffect, useState } from 'react';

// State that survives a reload and stays in step across tabs.
export function useStored(key, initial) {
  const read = () => {
    try { return JSON.parse(localStorage.getItem(key)) ?? initial; } catch { return initial; }
  };
  const [value, setValue] = useState(read);
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    try { localStorage.setItem(key, JSON.stringify(value)); setFailed(false); } catch { setFailed(true); }
  }, [key, value]);
  useEffect(() => {
    const sync = e => { if (e.key === key) setValue(read()); };
    window.addEventListener('storage', sync);
    return () => window.removeEventListener('storage', sync);
  }, [key]);
  return [value, setValue, failed];
}
