// The place in the report, which lives in the address alone: `view`, the search `q`, each menu by
// its label, and the open `cell`. So a link, a reload and Back all keep it.

function place() {
  const hash = location.hash.slice(1);
  return new URLSearchParams(hash && !hash.includes("=") ? `view=${hash}` : hash);
}

// The present address with some keys changed. An empty value takes its key away.
function address(changes) {
  const keys = place();
  for (const [key, value] of Object.entries(changes)) {
    if (value) keys.set(key, value);
    else keys.delete(key);
  }
  return `#${keys.toString().replaceAll("%2F", "/")}`;
}

const go = (changes) => location.assign(address(changes));
