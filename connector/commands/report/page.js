// Draws, searches and sorts the lists. Text reaches the page only as text nodes, never as markup.
"use strict";

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

const comma = (number) => number.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// unpack reverses table.Data in table.go.
function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// A List holds all its rows as numbers, and makes elements only of those that are shown.
class List {
  constructor(section, columns) {
    this.section = section;
    this.columns = columns;
    this.headers = [...section.querySelectorAll("th")];
    this.more = section.querySelector(".more button");
    this.order = Array.from(columns[0].rows.keys());
    this.found = null; // a flag for each row, during a search
    this.limit = FIRST_ROWS;

    this.headers.forEach((header, i) => header.firstElementChild.addEventListener("click", () => this.sort(i)));
    this.more.addEventListener("click", () => this.showMore());
    this.draw();
  }

  // search keeps the rows that have every word somewhere.
  search(words) {
    this.found = null;
    for (const word of words) {
      const found = new Uint8Array(this.order.length);
      for (const column of this.columns) {
        column.lower ??= column.texts.map((text, i) => `${text} ${column.notes[i]}`.toLowerCase());
        const matches = column.lower.map((text) => text.includes(word));
        column.rows.forEach((place, row) => {
          if (matches[place] && (!this.found || this.found[row])) found[row] = 1;
        });
      }
      this.found = found;
    }
    this.limit = FIRST_ROWS;
    this.draw();
  }

  // sort starts with the largest number, the newest date or the first name, and turns round on a second click.
  sort(index) {
    const header = this.headers[index];
    const before = header.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : header.matches(".number, .date");
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");

    const { rows, styles } = this.columns[index];
    const places = styles.map((style, place) => {
      if (style === "absent") return styles.length + place; // last, whichever the direction
      return descending ? -place : place;
    });
    this.order.sort((a, b) => places[rows[a]] - places[rows[b]]);
    this.draw();
  }

  showMore() {
    const firstNew = this.limit;
    this.limit += MORE_ROWS;
    this.draw();
    // The button has moved or gone, so the keyboard goes on from the first new row.
    const row = this.section.querySelector("tbody").rows[firstNew];
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
  }

  draw() {
    const rows = this.found ? this.order.filter((row) => this.found[row]) : this.order;
    const shown = rows.slice(0, this.limit);
    this.count = rows.length;
    this.section.querySelector("tbody").replaceChildren(...shown.map((row) => this.drawRow(row)));
    this.section.querySelector("table").hidden = rows.length === 0;
    this.more.hidden = shown.length === rows.length;

    let status = "";
    if (rows.length === 0) status = "No row matches the search.";
    else if (!this.more.hidden) status = `${comma(shown.length)} of ${comma(rows.length)} ${this.found ? "matching rows" : "rows"}`;
    this.section.querySelector(".more span").textContent = status;
  }

  drawRow(row) {
    const cells = this.columns.map(({ rows, texts, notes, styles }, i) => {
      const place = rows[row];
      const header = this.headers[i];
      const cell = element("td", header.className);
      if (texts[place] === "" && notes[place] === "") return cell;

      const content = element("div", styles[place], element("span", "", texts[place]));
      if (header.matches(".share")) {
        const bar = element("i", "bar");
        bar.style.setProperty("--share", texts[place]);
        content.append(bar);
      }
      if (notes[place] !== "") content.append(" ", element("small", "", notes[place]));
      cell.dataset.label = header.textContent; // shown on a phone, where there are no columns
      cell.append(content);
      return cell;
    });
    return element("tr", "", ...cells);
  }
}

async function openList(section) {
  const data = section.querySelector("script");
  try {
    return data && new List(section, await unpack(data.textContent));
  } catch (error) {
    section.querySelector(".more span").textContent = "This list cannot be shown: the file is damaged, or the browser is older than 2023.";
    console.error(error);
    return null;
  }
}

function connectSearch(lists) {
  const input = document.getElementById("search");
  const area = document.getElementById("lists");

  const search = () => {
    const query = input.value.trim();
    const words = query.toLowerCase().match(/\S+/g) ?? [];
    let total = 0;
    for (const link of area.querySelectorAll("nav a")) {
      const section = document.getElementById(link.hash.slice(1));
      const list = lists.find((list) => list?.section === section);
      list?.search(words);
      const count = list?.count ?? 0;
      total += count;
      link.querySelector("span").textContent = query && comma(count);
      // Lists without a match step aside, so that the matches are right below the search.
      section.hidden = link.hidden = query !== "" && count === 0;
    }
    document.getElementById("found").textContent = query && `${comma(total)} ${total === 1 ? "row matches" : "rows match"} “${query}”`;
    if (area.getBoundingClientRect().top < 0) area.scrollIntoView();
  };

  input.addEventListener("input", search);
  if (input.value !== "") search(); // typed while the lists were being unpacked
  for (const tile of document.querySelectorAll(".tiles a")) {
    tile.addEventListener("click", () => {
      input.value = ""; // a tile counts the whole list, which a search may have hidden
      search();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      input.focus();
    }
  });
}

Promise.all([...document.querySelectorAll(".list")].map(openList)).then((lists) => {
  connectSearch(lists);
  document.body.classList.add("ready");
});
