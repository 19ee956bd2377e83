// Builds and updates elements. A string only ever becomes a text node or an attribute's value.

const handlerNames = ['onclick', 'onchange'];

const nodesOf = children => children.flat(Infinity)
  .filter(child => child || child === 0)
  .map(child => (typeof child === 'object' ? child : document.createTextNode(child)));

/** `h('p.quiet', {id: 'x'}, 'text', child)`. Children and attributes that are false or null are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) {
      element[name] = value;
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  element.append(...nodesOf(children));
  return element;
}

const identityOf = node => node.nodeName + (node.getAttribute?.('data-key') ?? node.getAttribute?.('class') ?? '');

function patch(current, wanted) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.data !== wanted.data) current.data = wanted.data;
    return;
  }
  for (const name of new Set([...current.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // Whether a fold is open is for the reader to say.
    if (name === 'open' || value === current.getAttribute(name)) continue;
    if (value === null) current.removeAttribute(name);
    else current.setAttribute(name, value);
  }
  for (const name of handlerNames) current[name] = wanted[name];
  render(current, [...wanted.childNodes]);
}

/** The node from `first` on that can become `wanted`. Text does not displace elements. */
function matchFrom(first, wanted) {
  for (let node = first; node; node = node.nextSibling) {
    if (identityOf(node) === identityOf(wanted)) return node;
    if (wanted.nodeType !== Node.ELEMENT_NODE) break;
  }
  return null;
}

/**
 * Makes the parent's children look like `children`, changing as little as it can, so that focus, selection and
 * scrolling survive. An element is known by its `data-key`, or else by its tag and class.
 */
export function render(parent, ...children) {
  let last = null;
  const next = () => (last ? last.nextSibling : parent.firstChild);
  for (const wanted of nodesOf(children)) {
    const match = matchFrom(next(), wanted);
    if (match) {
      while (next() !== match) next().remove();
      patch(match, wanted);
    }
    last = match ?? parent.insertBefore(wanted, next());
  }
  while (next()) next().remove();
}

/** Shows an error, unless it only says that the reader has left the screen. */
export const problem = error => error.name !== 'AbortError' && h('p.notice.bad', {role: 'alert'}, error.message);

/** A table that scrolls sideways if it must, by keyboard too. Each row is `{key, cells}`. */
export function table(label, headings, rows) {
  return h('div.scrolls', {tabindex: 0, role: 'region', 'aria-label': label},
    h('table', {},
      h('thead', {}, h('tr', {}, headings.map(heading => h('th', {scope: 'col'}, heading)))),
      h('tbody', {}, rows.map(({key, cells}) =>
        h('tr', {'data-key': key}, cells.map(cell => h('td', {dir: 'auto'}, cell)))))));
}
