const $=s=>document.querySelector(s),val=id=>$('#'+id).value.trim(),clear=(...a)=>a.forEach(i=>$('#'+i).value='');
const esc=s=>String(s).replace(/[&<>"']/g,c=>'&#'+c.charCodeAt(0)+';'),sum=(a,f)=>a.reduce((t,x)=>t+f(x),0);
const usd=c=>(c/100).toLocaleString('en-US',{style:'currency',currency:'USD'});
const num=s=>{s=s.trim().replace(/^\$/,'').replace(/,(?=\d{3})/g,'');return /^(\d+\.?\d*|\.\d+)$/.test(s)?+s:NaN},cents=s=>Math.round(num(s)*100);
const opts=(a,s)=>a.map(o=>`<option${o==s?' selected':''}>${esc(o)}</option>`).join(''),tile=(a,b)=>`<div class="tile"><div class="dim">${a}</div><div class="big">${b}</div></div>`;
let S,KEY,past=[];
function start(key,init){KEY=key;try{S=JSON.parse(localStorage.getItem(key))}catch{}S=S||init;render()}
function store(){localStorage.setItem(KEY,JSON.stringify(S));render()}
function change(fn,msg){past.push(JSON.stringify(S));fn();shut();store();if(msg)toast(msg)}
function undo(){if(!past.length)return toast('Nothing to undo');S=JSON.parse(past.pop());shut();store();toast('Undone')}
function toast(t,bad){$('.toast')?.remove();const d=document.createElement('div');d.className='toast'+(bad?' bad':'');d.textContent=t;document.body.append(d);setTimeout(()=>d.remove(),4000)}
const oops=t=>toast(t,1),shut=()=>$('.veil')?.remove();
function modal(title,body,verb,fn){shut();document.body.insertAdjacentHTML('beforeend',`<div class="veil"><div class="box modal form"><div class="h">${esc(title)}</div>${body}<div class="bar"><div class="btn go">${verb}</div><div class="btn" onclick="shut()">Cancel</div></div></div></div>`);$('.modal .go').onclick=fn;$('.modal input')?.select();$('.modal input')?.focus()}
function download(name,text){const a=document.createElement('a');a.href=URL.createObjectURL(new Blob([text]));a.download=name;a.click()}
function pick(accept,fn){const i=document.createElement('input');i.type='file';i.accept=accept;i.onchange=async()=>i.files[0]&&fn(await i.files[0].text());i.click()}
const csv=(name,rows)=>download(name,rows.map(r=>r.map(v=>/[",\n]/.test(v)?'"'+String(v).replace(/"/g,'""')+'"':v).join(',')).join('\n')+'\n');
const backup=()=>download(KEY+'-backup.json',JSON.stringify({app:KEY,data:S}));
const restore=()=>pick('.json',t=>{let b;try{b=JSON.parse(t)}catch{}if(b?.app!=KEY||!b.data||!Object.keys(S).every(k=>Array.isArray(b.data[k])))return oops("That file isn't a backup from this app");change(()=>S=b.data,'Backup restored')});
document.addEventListener('keydown',e=>{if(e.key=='Escape')shut();if(e.key=='Enter'&&e.target.matches('input'))e.target.closest('.form')?.querySelector('.go').click();if((e.ctrlKey||e.metaKey)&&e.key=='z'&&!(e.target.matches('input')&&e.target.value)){e.preventDefault();undo()}});
