import React,{useState,useEffect,useRef} from 'react';
export function useStored(key){const [v,set]=useState(()=>{try{return JSON.parse(localStorage.getItem(key))||[]}catch{return[]}});useEffect(()=>{localStorage.setItem(key,JSON.stringify(v))},[v]);return[v,set]}
export function Modal({title,onClose,children}){const r=useRef();useEffect(()=>{r.current.showModal()},[]);return <dialog ref={r} onClose={onClose} aria-label={title}><h2>{title}</h2>{children}</dialog>}
export const Confirm=({title,verb,onYes,onClose})=><Modal title={title} onClose={onClose}><div className="row"><button className="primary" onClick={()=>{onYes();onClose()}}>{verb}</button><button onClick={onClose}>Cancel</button></div></Modal>;
// onSave returns an error message, or nothing when it saved.
export function Form({fields,initial,verb,onSave,onCancel,hint}){const [v,set]=useState(initial),[err,setErr]=useState('');
return <form noValidate onSubmit={e=>{e.preventDefault();const p=onSave(v);setErr(p||'');if(!p)set(initial)}}>{fields.map(([k,label,t='text'])=>{const p={value:v[k],onChange:e=>set({...v,[k]:e.target.value})};return <label key={k}>{label}{Array.isArray(t)?<select {...p}>{t.map(o=><option key={o}>{o}</option>)}</select>:<input type={t} step={t=='number'?'any':undefined} {...p}/>}</label>})}{hint&&<p className="muted">{hint(v)}</p>}{err&&<p className="err" role="alert">{err}</p>}<div className="row"><button className="primary">{verb}</button>{onCancel&&<button type="button" onClick={onCancel}>Cancel</button>}</div></form>}
export const Table=({head,children})=><table><thead><tr>{head.map(h=><th key={h}>{h}</th>)}</tr></thead><tbody>{children}</tbody></table>;
export const sum=(a,f)=>a.reduce((t,x)=>t+f(x),0);
export const upsert=(a,x)=>x.id?a.map(o=>o.id==x.id?x:o):[...a,{...x,id:Math.max(0,...a.map(o=>o.id))+1}];
export const day=d=>new Date(d+'T12:00').toLocaleDateString('en-GB',{weekday:'short',day:'numeric',month:'short',year:'numeric'});
export function csv(name,rows){const a=document.createElement('a');a.href=URL.createObjectURL(new Blob([rows.map(r=>r.map(v=>/[",\n]/.test(v)?'"'+String(v).replace(/"/g,'""')+'"':v).join(',')).join('\n')+'\n'],{type:'text/csv'}));a.download=name;a.click()}
