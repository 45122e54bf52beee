import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

import seed from '../posts.json';

const TOPICS = ['Growing', 'Pests', 'Swaps'], score = p => p.points + p.vote;
const SORTS = { Newest: (a, b) => b.date.localeCompare(a.date) || b.id - a.id, Top: (a, b) => score(b) - score(a), 'Most replies': (a, b) => b.replies.length - a.replies.length };
const count = (n, one, many) => `${n} ${Math.abs(n) === 1 ? one : many}`;
const Byline = ({ p }) => <small>{p.topic} · by {p.author} · {new Date(p.date + 'T00:00').toLocaleDateString('en-GB', { dateStyle: 'medium' })} · {count(p.replies.length, 'reply', 'replies')}</small>;
function Compose({ onPost, onCancel }) {
  const [error, setError] = useState('');
  function submit(e) {
    e.preventDefault();
    const f = Object.fromEntries(new FormData(e.target));
    if (!f.title.trim()) return setError('Your post needs a title.');
    onPost({ ...f, title: f.title.trim(), author: f.author.trim() || 'Anonymous' });
  }
  return <form className="box" onSubmit={submit}><h2>Start a thread</h2><label>Title<input name="title" autoFocus /></label><label>Body<textarea name="body" rows="5" /></label><label>Your name<input name="author" /></label>
    <fieldset><legend>Topic</legend>{TOPICS.map((t, i) => <label key={t}><input type="radio" name="topic" value={t} defaultChecked={!i} /> {t} </label>)}</fieldset>{error && <span className="err" role="alert">{error}</span>}<div className="row"><button className="go">Publish</button><button type="button" onClick={onCancel}>Cancel</button></div></form>;
}
function Thread({ p, onReply, onBack }) {
  const [text, setText] = useState(''), [error, setError] = useState(false);
  return <><button onClick={onBack}>← Back to all posts</button><article className="box"><h2>{p.title}</h2><Byline p={p} /><p>{p.body}</p></article>
    {p.replies.map((r, i) => <div className="box reply" key={i}><b>{r.author}</b><p>{r.text}</p></div>)}
    <form onSubmit={e => { e.preventDefault(); setError(!text.trim()); if (text.trim()) { onReply(text.trim()); setText(''); } }}><textarea aria-label="Your reply" placeholder="Add to the conversation…" rows="3" value={text} onChange={e => setText(e.target.value)} />{error && <span className="err" role="alert">A reply can't be empty.</span>}<button className="go">Reply</button></form></>;
}
function App() {
  const [posts, setPosts] = useState(() => JSON.parse(localStorage.getItem('shed')) ?? seed.map((p, id) => ({ ...p, id, vote: 0 })));
  const [view, setView] = useState('front'), [topic, setTopic] = useState('All'), [sort, setSort] = useState('Newest'), [q, setQ] = useState('');
  useEffect(() => localStorage.setItem('shed', JSON.stringify(posts)), [posts]);
  const change = (p, patch) => setPosts(posts.map(x => x === p ? { ...p, ...patch } : x)), open = posts.find(p => p.id === view), home = () => setView('front');
  const shown = posts.filter(p => ['All', p.topic].includes(topic) && `${p.title}\n${p.body}`.toLowerCase().includes(q.trim().toLowerCase())).sort(SORTS[sort]);
  const vote = (p, v) => <button aria-label={v > 0 ? 'Upvote' : 'Downvote'} aria-pressed={p.vote === v} onClick={() => change(p, { vote: p.vote === v ? 0 : v })}>{v > 0 ? '▲' : '▼'}</button>;
  function publish(f) { setPosts([...posts, { ...f, id: Math.max(...posts.map(p => p.id)) + 1, date: new Date().toLocaleDateString('sv'), points: 0, vote: 0, replies: [], mine: true }]); setTopic('All'); setQ(''); setSort('Newest'); home(); }
  return <><header><h1>The Potting Shed</h1></header><main>{view === 'compose' ? <Compose onPost={publish} onCancel={home} /> : open ? <Thread p={open} onBack={home} onReply={text => change(open, { replies: [...open.replies, { author: 'You', text }] })} /> : <>
    <div className="row"><button className="go" onClick={() => setView('compose')}>New post</button><input type="search" placeholder="Search posts" value={q} onChange={e => setQ(e.target.value)} /><label>Sort <select value={sort} onChange={e => setSort(e.target.value)}>{Object.keys(SORTS).map(s => <option key={s}>{s}</option>)}</select></label></div>
    <nav className="row" aria-label="Topics">{['All', ...TOPICS].map(t => <button key={t} aria-pressed={t === topic} onClick={() => setTopic(t)}>{t}</button>)}</nav>{!shown.length && <p>No posts match.</p>}
    {shown.map(p => <article className="box post" key={p.id}><div className="votes">{vote(p, 1)}<b>{count(score(p), 'point', 'points')}</b>{vote(p, -1)}</div><div className="text"><h2><a href="#thread" onClick={e => { e.preventDefault(); setView(p.id); }}>{p.title}</a></h2><Byline p={p} /></div>{p.mine && <button onClick={() => setPosts(posts.filter(x => x !== p))}>Delete</button>}</article>)}</>}</main></>;
}

createRoot(document.getElementById('root')).render(<App />);
