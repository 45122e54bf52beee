// A small Markdown renderer. Raw HTML is always shown as text.
const esc = s => String(s).replace(/[&<>"']/g, c => ({'&':'&amp;','<':'&lt;','>':'&gt;','"':'&quot;',"'":'&#39;'}[c]));
function inline(src) {
  const held = [], hold = h => '\0' + (held.push(h) - 1) + '\0';
  const emphasis = s => s
    .replace(/\*\*\*(?=\S)(.*?\S)\*\*\*/g, '<strong><em>$1</em></strong>')
    .replace(/\*\*(?=\S)(.*?\S)\*\*(?!\*)/g, '<strong>$1</strong>')
    .replace(/(^|\W)__(?=\S)(.*?\S)__(?!\w)/g, '$1<strong>$2</strong>')
    .replace(/\*(?=[^\s*])([^*\n]*?[^\s*])\*/g, '<em>$1</em>')
    .replace(/(^|\W)_(?=[^\s_])(.*?[^\s_])_(?!\w)/g, '$1<em>$2</em>')
    .replace(/~~(?=\S)(.*?\S)~~/g, '<del>$1</del>');
  const safe = u => /^(https?:|mailto:|tel:)/i.test(u) || !/[:\0]/.test(u);
  const link = (u, html) => safe(u) ? `<a href="${esc(u)}" target="_blank" rel="noopener noreferrer">${html}</a>` : html;
  let s = src
    .replace(/\\([\\`*_{}\[\]()#+\-.!|~<>])|(`+)(.+?)\2(?!`)/g, (m, ch, t, code) => hold(ch ? esc(ch) : `<code>${esc(code)}</code>`))
    .replace(/!\[([^\]\0]*)\]\(([^\s)\0]+)(?:\s+"[^"]*")?\)/g, (m, alt, u) => hold(safe(u) || /^data:image\//.test(u) ? `<img alt="${esc(alt)}" src="${esc(u)}">` : esc(alt)))
    .replace(/\[([^\]]+)\]\(((?:[^\s()]|\([^\s()]*\))+)(?:\s+"[^"]*")?\)/g, (m, t, u) => hold(link(u, emphasis(esc(t)))))
    .replace(/\[\[([^\]\n\0]+)\]\]/g, (m, t) => hold(`<a href="#" data-note="${esc(t.trim())}">${esc(t)}</a>`))
    .replace(/<(https?:\/\/[^\s>\0]+)>|\bhttps?:\/\/[^\s<\0]*[^\s<\0.,;:!?)*_"']/g, (m, u) => hold(link(u || m, esc(u || m))));
  s = emphasis(esc(s)).replace(/\n/g, '<br>');
  while (/\0\d+\0/.test(s)) s = s.replace(/\0(\d+)\0/g, (m, i) => held[i] ?? '');
  return s;
}
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/, HEAD = /^ {0,3}(#{1,6})\s+(.*?)(?:\s+#+)?\s*$/, RULE = /^ {0,3}([-*_])(\s*\1){2,}\s*$/,
  QUOTE = /^ {0,3}> ?/, ITEM = /^( *)([-*+]|\d{1,9}[.)]) +(.*)$/, DIVIDER = /^\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*$/;
// `base` is the source line number of lines[0], so a checkbox can find its line again.
function blocks(lines, base) {
  let out = '', i = 0, m;
  const isTable = k => lines[k].includes('|') && (lines[k + 1] || '').includes('|') && DIVIDER.test(lines[k + 1]);
  while (i < lines.length) {
    const line = lines[i], start = i, buf = [];
    if (!line.trim()) i++;
    else if (m = line.match(FENCE)) {
      for (i++; i < lines.length && !lines[i].trim().startsWith(m[1]); i++) buf.push(lines[i]);
      i++; out += `<pre><code>${esc(buf.join('\n'))}</code></pre>`;
    } else if (m = line.match(HEAD)) { out += `<h${m[1].length}>${inline(m[2])}</h${m[1].length}>`; i++; }
    else if (RULE.test(line)) { out += '<hr>'; i++; }
    else if (QUOTE.test(line)) {
      while (i < lines.length && QUOTE.test(lines[i])) buf.push(lines[i++].replace(QUOTE, ''));
      out += `<blockquote>${blocks(buf, base + start)}</blockquote>`;
    } else if (m = line.match(ITEM)) {
      const ordered = /\d/.test(m[2]), indent = m[1].length;
      out += ordered ? `<ol start="${parseInt(m[2])}">` : '<ul>';
      while (i < lines.length && (m = lines[i].match(ITEM)) && /\d/.test(m[2]) === ordered && !RULE.test(lines[i])) {
        const at = base + i, rest = [], strip = new RegExp(`^ {0,${m[1].length + m[2].length + 1}}`);
        for (i++; i < lines.length && (!lines[i].trim() || lines[i].search(/\S/) >= indent + 2); i++) rest.push(lines[i].replace(strip, ''));
        const task = m[3].match(/^\[([ xX])\](?: +(.*))?$/);
        out += task ? `<li class="task"><label><input type="checkbox" data-line="${at}"${task[1] === ' ' ? '' : ' checked'}> ${inline(task[2] || '')}</label>` : `<li>${inline(m[3])}`;
        out += blocks(rest, at + 1) + '</li>';
      }
      out += ordered ? '</ol>' : '</ul>';
    } else if (isTable(i)) {
      const cells = l => l.trim().replace(/^\||\|$/g, '').split(/(?<!\\)\|/).map(c => c.trim());
      const align = cells(lines[i + 1]).map(c => c.endsWith(':') ? (c[0] === ':' ? 'center' : 'right') : 'left');
      const row = (l, t) => '<tr>' + cells(l).map((c, k) => `<${t} style="text-align:${align[k] || 'left'}">${inline(c)}</${t}>`).join('') + '</tr>';
      out += `<table><thead>${row(line, 'th')}</thead><tbody>`;
      for (i += 2; i < lines.length && lines[i].includes('|'); i++) out += row(lines[i], 'td');
      out += '</tbody></table>';
    } else if (/^={3,}\s*$/.test(lines[i + 1] || '')) { out += `<h1>${inline(line)}</h1>`; i += 2; }
    else {
      do buf.push(lines[i++]);
      while (i < lines.length && lines[i].trim() && ![FENCE, HEAD, RULE, QUOTE, ITEM].some(r => r.test(lines[i])) && !isTable(i));
      out += `<p>${inline(buf.join('\n'))}</p>`;
    }
  }
  return out;
}
const markdown = text => blocks(text.replace(/\0/g, '').replace(/\t/g, '    ').split('\n'), 0);
