// Resolves to whether the text reached the clipboard.
export async function copyText(text) {
  try { await navigator.clipboard.writeText(text); return true; } catch {
    const box = document.createElement('textarea');
    box.value = text;
    box.style.cssText = 'position:fixed;top:0;opacity:0';
    document.body.append(box);
    box.select();
    const ok = document.execCommand('copy');
    box.remove();
    return ok;
  }
}
