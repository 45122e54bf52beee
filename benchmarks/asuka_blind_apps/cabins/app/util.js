const $=s=>document.querySelector(s);
const esc=s=>String(s).replace(/[&<>"']/g,c=>'&#'+c.charCodeAt(0)+';');
const usd=c=>(c/100).toLocaleString('en-US',{style:'currency',currency:'USD'});
const cents=s=>{s=s.trim().replace(/^\$/,'').replace(/,(?=\d{3})/g,'');return /^(\d+(\.\d{0,2})?|\.\d{1,2})$/.test(s)?Math.round(s*100):NaN};
const sum=(a,f)=>a.reduce((t,x)=>t+f(x),0), nextId=a=>Math.max(0,...a.map(x=>x.id))+1;
const load=k=>{try{return JSON.parse(localStorage.getItem(k))||[]}catch{return[]}};
function ask(text,verb,fn){const d=document.createElement('dialog');d.innerHTML=`<p>${esc(text)}</p><form method="dialog" class="row"><button class="primary" value="y">${verb}</button><button>Cancel</button></form>`;document.body.append(d);d.onclose=()=>{if(d.returnValue=='y')fn();d.remove()};d.showModal()}
function csv(name,rows){const a=document.createElement('a');a.href=URL.createObjectURL(new Blob([rows.map(r=>r.map(v=>/[",\n]/.test(v)?'"'+String(v).replace(/"/g,'""')+'"':v).join(',')).join('\n')+'\n'],{type:'text/csv'}));a.download=name;a.click()}
document.addEventListener('click',e=>{if(e.target.matches('[data-close]'))e.target.closest('dialog').close()});
