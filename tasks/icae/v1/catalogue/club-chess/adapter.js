const { Chess } = require("./chess.js");

const [EN_PASSANT, DOUBLE_STEP, SHORT, LONG] = [8, 4, 32, 64];
const square = (index) => "abcdefgh"[index & 15] + (8 - (index >> 4));
const other = (side) => (side === "w" ? "b" : "w");
const loss = (side, reason) => ({ score: side === "w" ? "0-1" : "1-0", reason });
const draw = (reason) => ({ score: "1/2", reason });

function refuse(condition, reason) {
  if (condition) throw Error(reason);
}

function named(name) {
  const title = name[0].toUpperCase() + name.slice(1).toLowerCase();
  return { kept: name, title, upper: name.toUpperCase() }[RULES.names];
}

class Game {
  constructor(white, black, position) {
    Object.assign(this, { white, black, start: position, chess: new Chess(position), result: null, offer: null });
    Object.assign(this, { made: [], backs: 0, spent: { w: 0, b: 0 }, faults: { w: 0, b: 0 } });
    this.first = this.key();
  }

  key() {
    return this.chess.fen().split(" ").slice(0, 2).join(" ");
  }

  pieces(side) {
    return this.chess.board().flat().filter((piece) => piece?.color === side).map((piece) => piece.type);
  }

  lead() {
    const values = RULES.values.split(" ");
    const worth = (side) => this.pieces(side).reduce((sum, type) => sum + Number(values["pnbrq".indexOf(type)] ?? 0), 0);
    return worth("w") - worth("b");
  }

  checksBy(side) {
    return this.made.filter((each) => each.side === side && each.checks).length;
  }

  allows(move) {
    if (move.flags & LONG && RULES.castling === "short") return false;
    if (move.flags & (SHORT | LONG)) return RULES.castling !== "checked" || !this.checksBy(other(move.color));
    if (move.flags & EN_PASSANT) return RULES.passing !== "never";
    if (move.flags & DOUBLE_STEP) return RULES.double.includes(square(move.from)[0]);
    if (!move.promotion || RULES.promotion === "any") return true;
    if (RULES.promotion === "queen") return move.promotion === "q";
    return move.promotion !== "q" || !this.pieces(move.color).includes("q");
  }

  legal() {
    const moves = this.chess._moves().filter((move) => this.allows(move));
    const passing = moves.filter((move) => move.flags & EN_PASSANT);
    return passing.length && RULES.passing === "forced" ? passing : moves;
  }

  written(move, moves) {
    const [, body, promoted, check] = /^(.*?)(?:=(.))?([+#])?$/.exec(this.chess._moveToSan(move, moves));
    const letter = (english) => RULES.letters.split(" ")["KQRBN".indexOf(english)];
    const text = body.replace(/O/g, () => RULES.castle_mark).replace("x", () => RULES.capture_mark).replace(/[KQRBN]/, letter);
    const promotion = promoted ? RULES.promotion_mark.slice(2).replace("K", letter(promoted)) : "";
    return text + promotion + (check ? RULES.check_marks.split(" ")["+#".indexOf(check)] : "");
  }

  play(text, seconds) {
    const [side, moves] = [this.chess.turn(), this.legal()];
    const alike = moves.filter((move) => square(move.from) + square(move.to) === text.slice(0, 4));
    let move = alike.find((each) => each.promotion === text[4]);
    if (!move && !text[4] && alike.length && RULES.unnamed === "best") {
      move = [..."qr"].map((type) => alike.find((each) => each.promotion === type)).find(Boolean);
    }
    if (!move) return this.punish(side);
    const before = { ...this.spent };
    if (!this.charge(side, seconds)) return null;
    const written = this.written(move, moves);
    this.chess._makeMove(move);
    this.made.push({ side, move, written, before, checks: this.chess.isCheck(), key: this.key() });
    if (this.offer && (this.offer !== side || RULES.lapse === "any")) this.offer = null;
    this.result = this.ending(side);
    return written;
  }

  punish(side) {
    refuse(RULES.illegal === "error", "an illegal move");
    this.faults[side] += 1;
    if (RULES.illegal === "time") this.spent[other(side)] -= 30;
    else if (this.faults[side] === 2) this.result = loss(side, "forfeit");
    return null;
  }

  /** Take a move's time off the clock. Returns whether there was enough. */
  charge(side, seconds) {
    const cost = RULES.increment === "delay" ? Math.max(0, seconds - 5) : seconds;
    const left = seconds ? RULES.time - this.spent[side] - cost : 1;
    if (left > 0 || (left === 0 && RULES.flag === "below")) {
      this.spent[side] += cost - (RULES.increment === "add" ? 5 : 0);
      return true;
    }
    this.spent[side] = RULES.time;
    const isAhead = this.lead() * (side === "w" ? 1 : -1) > 0;
    this.result = isAhead && RULES.flag_result === "material" ? draw("time") : loss(side, "time");
    return false;
  }

  ending(side) {
    const [waiting, last] = [other(side), this.made.at(-1)];
    if (!this.legal().length) {
      if (last.checks) return loss(waiting, "mate");
      return { draw: draw("stalemate"), loses: loss(waiting, "stalemate"), wins: loss(side, "stalemate") }[RULES.stalemate];
    }
    if (last.checks && this.checksBy(side) >= Number(RULES.checks)) return loss(waiting, "checks");
    const men = (each) => this.pieces(each).filter((type) => type !== "k");
    const all = [...men("w"), ...men("b")];
    const bare = [..."wb"].find((each) => !men(each).length);
    if (bare && all.length && RULES.bare === "loses") return loss(bare, "bare king");
    if (all.every((type) => "bn".includes(type)) && all.length <= { minor: 1, kings: 0, two: 2 }[RULES.material]) return draw("material");
    const times = [this.first, ...this.made.map((each) => each.key)].filter((key) => key === last.key).length;
    if (times > 1 && times >= Number(RULES.repeats)) return RULES.repeat_result === "draw" ? draw("repetition") : loss(side, "repetition");
    return this.chess._halfMoves >= 40 && this.chess._halfMoves >= RULES.quiet ? draw("quiet") : null;
  }
}

function attacking(chess, target, color) {
  const pieces = chess.board().flat().filter((piece) => piece?.color === color && piece.square !== target);
  const attacks = (piece) => {
    const alone = new Chess();
    alone.clear();
    for (const each of chess.board().flat().filter(Boolean)) {
      alone.put(each.square === piece.square ? each : { type: "p", color: other(color) }, each.square);
    }
    return alone.isAttacked(target, color);
  };
  return pieces.filter(attacks).map((piece) => piece.square).sort();
}

class Tournament {
  ratings = new Map();
  games = [];
  byes = [];

  seeded() {
    return [...this.ratings.keys()].sort((a, b) => this.ratings.get(b) - this.ratings.get(a) || (a < b ? -1 : 1));
  }

  /** A player's games, each as the opponent and the player's score. */
  results(name) {
    const own = this.games.filter(({ white, black }) => name === white || name === black);
    return own.map(({ white, black, score }) => (name === white ? [black, score] : [white, 1 - score]));
  }

  points(name) {
    return this.results(name).reduce((sum, [, score]) => sum + score, this.byes.includes(name) ? RULES.bye_points : 0);
  }

  roundRobin() {
    const places = [...this.seeded(), ...(this.ratings.size % 2 ? [null] : [])];
    return places.slice(1).map((_, round) => {
      const pairs = places.slice(0, places.length / 2).map((name, at) => {
        const isSwapped = round % 2 && { first: at === 0, all: true }[RULES.robin_colours];
        return isSwapped ? [places.at(-1 - at), name] : [name, places.at(-1 - at)];
      });
      places.splice(1, 0, places.pop());
      return pairs.filter((pair) => !pair.includes(null));
    });
  }

  paired([first, ...rest]) {
    if (!first) return [];
    const met = this.results(first).map(([name]) => name);
    for (const name of RULES.preferred === "high" ? rest : [...rest].reverse()) {
      const others = !met.includes(name) && this.paired(rest.filter((each) => each !== name));
      if (others) return [[first, name], ...others];
    }
    return null;
  }

  swiss() {
    const ranked = this.seeded().sort((a, b) => this.points(b) - this.points(a));
    const bye = ranked.length % 2 ? ranked.filter((name) => !this.byes.includes(name)).at(RULES.bye_to === "lowest" ? -1 : 0) : null;
    const pairs = this.paired(ranked.filter((name) => name !== bye));
    refuse(!pairs, "no pairing");
    this.byes.push(bye);
    const whites = (name) => this.games.filter((game) => game.white === name).length;
    const coloured = ([a, b]) => ((whites(a) - whites(b) || (RULES.swiss_white === "higher" ? -1 : 1)) < 0 ? [a, b] : [b, a]);
    return { pairs: pairs.map(coloured), bye };
  }

  standings() {
    const worth = ([name, score]) => ({ opponents: this.points(name), beaten: this.points(name) * score, wins: Number(score === 1) })[RULES.tie_break];
    const rows = this.seeded().map((name) => [name, this.points(name), this.results(name).reduce((sum, game) => sum + worth(game), 0)]);
    return rows.sort((a, b) => b[1] - a[1] || b[2] - a[2]);
  }

  newRating(name) {
    const rounded = (hundredths) => Math.sign(hundredths) * Math.round(Math.abs(hundredths) / 100);
    const changes = this.results(name).map(([opponent, score]) => {
      const [lead, least] = [Math.trunc((this.ratings.get(name) - this.ratings.get(opponent)) / 8), Number(RULES.expected)];
      const change = RULES.k_factor * (100 * score - Math.min(100 - least, Math.max(least, 50 + lead)));
      return RULES.rounded_when === "game" ? 100 * rounded(change) : change;
    });
    return this.ratings.get(name) + rounded(changes.reduce((sum, change) => sum + change, 0));
  }
}

exports.Session = class {
  #tournament = new Tournament();
  #games = [];

  start({ white, black, position }) {
    return this.#games.push(new Game(white, black, position));
  }

  moves({ game, square: from }) {
    const moves = this.#game(game).legal();
    return moves.filter((move) => !from || square(move.from) === from).map((move) => this.#game(game).written(move, moves)).sort();
  }

  play({ game, move, seconds = 0 }) {
    return this.#open(game).play(move, seconds);
  }

  take_back({ game: number }) {
    const game = this.#open(number);
    refuse(!game.made.length || (game.backs && game.backs >= RULES.backs), "no take-back");
    game.backs += 1;
    for (const undone of game.made.splice(-Number(RULES.back)).reverse()) {
      game.chess._undoMove();
      if (RULES.back_clocks === "restored") game.spent = undone.before;
    }
    return game.made.length;
  }

  offer({ game: number, side: [side] }) {
    const game = this.#open(number);
    refuse(game.made.length < Number(RULES.early), "too early");
    if (game.offer === other(side)) game.result = draw("agreed");
    game.offer = side;
    return game.result;
  }

  resign({ game, side: [side] }) {
    return (this.#open(game).result = loss(side, "resigned"));
  }

  result({ game }) {
    return this.#game(game).result;
  }

  position({ game: number }) {
    const game = this.#game(number);
    const [fields, last] = [game.chess.fen().split(" "), game.made.at(-1)?.move];
    fields[3] = last?.flags & DOUBLE_STEP && RULES.passing_square === "double" ? square((last.from + last.to) / 2) : "-";
    return fields.join(" ");
  }

  board({ game }) {
    const { chess } = this.#game(game);
    const letter = (piece) => (piece ? (piece.color === "w" ? piece.type.toUpperCase() : piece.type) : RULES.empty);
    let rows = chess.board().map((row) => row.map(letter));
    if (chess.turn() === "b" && RULES.view === "mover") rows = rows.reverse().map((row) => row.reverse());
    return rows.map((row) => row.join(RULES.spacing));
  }

  clocks({ game }) {
    return [..."wb"].map((side) => RULES.time - this.#game(game).spent[side]);
  }

  lead({ game }) {
    return this.#game(game).lead();
  }

  record({ game }) {
    const { made, result } = this.#game(game);
    const mark = RULES.numbering.slice(1).split("e4")[0];
    const words = made.map(({ written }, index) => (index % 2 ? written : index / 2 + 1 + mark + written));
    const end = result && { score: result.score, reason: `(${result.reason})` }[RULES.record_end];
    return [...words, end].filter(Boolean).join(" ");
  }

  table() {
    const counted = new Map();
    for (const { white, black, result } of this.#games.filter((game) => game.result)) {
      const names = [white, black].map(named);
      const pair = String([...names].sort());
      if (!counted.has(pair) || RULES.rematch === "last") counted.set(pair, [names, result.score]);
    }
    const rows = new Map();
    for (const [names, score] of counted.values()) {
      names.forEach((name, isBlack) => {
        const row = rows.get(name) ?? { name, points: 0, games: 0, black: 0, none: 0 };
        row.points += Number(RULES.points.split(" ")[score === "1/2" ? 1 : score === ["1-0", "0-1"][isBlack] ? 0 : 2]);
        rows.set(name, { ...row, games: row.games - 1, black: row.black + isBlack });
      });
    }
    const order = (a, b) => b.points - a.points || b[RULES.tiebreak] - a[RULES.tiebreak] || (a.name < b.name ? -1 : 1);
    return [...rows.values()].sort(order).map((row) => [row.name, row.points]);
  }

  attackers({ game, square: target, side: [side] }) {
    return attacking(this.#game(game).chess, target, side);
  }

  pinned({ game, side: [side] }) {
    const { chess } = this.#game(game);
    const own = chess.board().flat().filter((piece) => piece?.color === side);
    const checks = (board) => attacking(board, own.find((piece) => piece.type === "k").square, other(side)).length;
    const isPinned = (piece) => {
      const without = new Chess(chess.fen());
      without.remove(piece.square);
      return piece.type !== "k" && checks(without) > checks(chess);
    };
    return own.filter(isPinned).map((piece) => piece.square).sort();
  }

  mates({ game: number }) {
    const game = this.#game(number);
    const moves = game.legal();
    const isMate = (move) => {
      game.chess._makeMove(move);
      const found = game.chess.isCheck() && !game.legal().length;
      game.chess._undoMove();
      return found;
    };
    return moves.filter(isMate).map((move) => game.written(move, moves)).sort();
  }

  enter({ name, rating = RULES.first_rating }) {
    refuse(this.#tournament.ratings.has(name), "the name is in use");
    this.#tournament.ratings.set(name, rating);
  }

  round_robin() {
    return this.#tournament.roundRobin();
  }

  score({ white, black, score }) {
    this.#tournament.games.push({ white, black, score: { "1-0": 1, "0-1": 0, "1/2": 0.5 }[score] });
  }

  pair() {
    return this.#tournament.swiss();
  }

  standings() {
    return this.#tournament.standings();
  }

  ratings() {
    return Object.fromEntries(this.#tournament.seeded().map((name) => [name, this.#tournament.newRating(name)]));
  }

  #game(number) {
    refuse(!this.#games[number - 1], "an unknown game");
    return this.#games[number - 1];
  }

  #open(number) {
    refuse(this.#game(number).result, "the game is over");
    return this.#game(number);
  }
};
