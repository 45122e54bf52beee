import copy
import re
import sys
import types

sys.modules["mongomock.__version__"] = types.SimpleNamespace(__version__="4.1.2")

import mongomock  # noqa: E402
from mongomock import aggregate, filtering  # noqa: E402

database = mongomock.MongoClient().scratch
PASSED_ON = ("$gt", "$gte", "$lt", "$lte")
NEVER = {"_id": {"$exists": False}}


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def equals(path, value):
    if value is None and RULES.null_query == "strict":
        return {"$and": [{path: None}, {path: {"$exists": True}}]}
    if isinstance(value, list) and RULES.list_order == "any":
        return {"$and": [{path: {"$all": value}}, {path: {"$size": len(value)}}]}
    if not isinstance(value, str):
        return {path: value}
    query = {path: value if RULES.case == "matters" else re.compile(f"(?i)^{re.escape(value)}$")}
    return (
        query if RULES.contains == "holds" else {"$and": [query, {f"{path}.0": {"$exists": False}}]}
    )


def either(queries):
    if queries:
        return {"$or": queries}
    refuse(RULES.empty_list == "error", "an empty list")
    return {} if RULES.empty_list == "always" else NEVER


def condition(path, name, value):
    if name == "$ne":
        return {path: {name: value} | ({} if RULES.not_equal == "holds" else {"$exists": True})}
    if name == "$in":
        return either([equals(path, each) for each in value])
    if name == "$exists" and RULES.null_exists == "absent":
        return {"$nor": [{path: None}]} if value else {path: None}
    if name == "$like":
        pattern = ".*".join(map(re.escape, value.split(RULES.wildcard)))
        return {path: re.compile(f"(?i)^{pattern}" + ("$" if RULES.like == "whole" else ""))}
    refuse(name not in (*PASSED_ON, "$exists", "$size", "$elemMatch"), "an unknown operator")
    return {path: {name: value}}


def translated(query):
    """The package's query for one of ours."""
    parts = []
    for path, value in query.items():
        if path == "$or":
            parts.append(either(list(map(translated, value))))
        elif path == "$and":
            parts += map(translated, value)
        elif isinstance(value, dict):
            parts += [condition(path, name, each) for name, each in value.items()]
        else:
            parts.append(equals(path, value))
    return {"$and": parts} if parts else {}


def at(document, path):
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def ordered(documents, paths):
    for path in reversed(paths):
        descending = path[0] == "-"

        def rank(document, path=path.lstrip("-"), descending=descending):  # noqa: B008
            value = at(document, path)
            if value is None:
                return (
                    0 if RULES.gaps == "smallest" or (descending and RULES.gaps == "last") else 2,
                )
            return 1, filtering.BsonComparable(value)

        documents = sorted(documents, key=rank, reverse=descending)
    return documents


def change(document, name, path, value):
    """The package's update for one of our changes."""
    old = at(document, path)
    if name == "$set" and value is None and RULES.set_null == "removes":
        return {"$unset": {path: 1}}
    if name == "$unset" and old is not None and RULES.unset == "null":
        return {"$set": {path: None}}
    if name == "$inc":
        if old is None and RULES.inc_missing != "zero":
            return refuse(RULES.inc_missing == "error", "a missing field")
        if (old or 0) + value < 0 and RULES.inc_floor == "zero":
            return {"$set": {path: 0}}
    if name == "$push" or (name == "$addToSet" and value not in (old or [])):
        items = value if isinstance(value, list) and RULES.push_list == "each" else [value]
        return {
            "$push": {
                path: {"$each": items} | ({"$position": 0} if RULES.push_end == "front" else {})
            }
        }
    if name == "$pull" and value in (old or []):
        rest = [item for item in old if item != value]
        if RULES.pull == "first":
            rest = old[: old.index(value)] + old[old.index(value) + 1 :]
        return (
            {"$unset": {path: 1}}
            if not rest and RULES.emptied == "goes"
            else {"$set": {path: rest}}
        )
    refuse(
        name not in ("$set", "$unset", "$inc", "$max", "$addToSet", "$pull"), "an unknown operator"
    )
    return None if name in ("$pull", "$addToSet") else {name: {path: value}}


def changed(document, changes):
    database.one.delete_many({})
    database.one.insert_one({"_id": 0} | document)
    for name, entries in changes.items():
        for path, value in entries.items():
            if update := change(document, name, path, value):
                database.one.update_one({}, update)
    return database.one.find_one({}, None if "_id" in document else {"_id": 0})


def total(name, values):
    if name in ("count", "list"):
        return len(values) if name == "count" else values
    if not values:
        return 0 if name == "sum" and RULES.no_sum == "zero" else None
    result = aggregate._GROUPING_OPERATOR_MAP[f"${name}"](values)
    return result // 1 if name == "avg" and RULES.average == "floor" else result


def grouped(documents, spec):
    by, groups = spec["by"], {}
    for document in documents:
        if by in document or RULES.no_key == "null":
            groups.setdefault(document.get(by), []).append(document)
    totals = {name: how for name, how in spec.items() if name != "by"}
    return [
        {"_id": value}
        | {
            name: total(how, [each[key] for each in groups[value] if key in each])
            for name, (how, key) in totals.items()
        }
        for value in (
            sorted(groups, key=filtering.BsonComparable)
            if RULES.group_order == "sorted"
            else groups
        )
    ]


def unwound(documents, key):
    for document in documents:
        if document.get(key):
            yield from aggregate.process_pipeline(
                [document], database, [{"$unwind": f"${key}"}], None
            )
        elif RULES.unwind == "null":
            yield document | {key: None}


def tested(sign, left, right):
    if left is None or right is None:
        return RULES.null_test == "equal" and {"=": left == right, "!=": left != right}.get(
            sign, False
        )
    if sign in ("=", "!="):
        return (left == right) == (sign == "=")
    return {"<": left < right, ">": left > right, "<=": left <= right}[sign]


def worked_out(sign, left, right):
    if sign in ("and", "or"):
        return bool(left and right if sign == "and" else left or right)
    if sign in ("=", "!=", "<", ">"):
        return tested(sign, left, right)
    if left is None or right is None:
        if sign != "||" or RULES.null_join == "null":
            return None
        left, right = ("" if each is None else each for each in (left, right))
    if sign == "||":
        return f"{left}{right}"
    if sign != "/":
        return {"+": left + right, "-": left - right, "*": left * right}[sign]
    if not right:
        return 0 if RULES.by_zero == "zero" else None
    return left / right if RULES.quotient == "exact" else left // right


class Question:
    """Parses a question. Each formula becomes a function of a document."""

    LEVELS = (["or"], ["and"], ["not"], ["=", "!=", "<", ">"], ["+", "-", "||"], ["*", "/"])
    CALLS = {  # noqa: RUF012
        "size": lambda items: None if items is None else len(items),
        "upper": lambda text: text and text.upper(),
        "coalesce": lambda one, other: other if one is None else one,
    }

    def __init__(self, text):
        words = re.findall(r"'[^']*'|[\w.]+|!=|\|\||\S", text)
        self.tokens = [
            word.lower()
            if word.isalpha() and word.isupper() and RULES.keyword_case == "any"
            else word
            for word in [*words, ""]
        ]
        self.need("select")
        self.items = {}
        while not self.items or self.skip(","):
            self.item()
        self.need("from")
        self.collection = self.tokens.pop(0)
        self.where = self.skip("where") and self.formula()
        self.order = self.skip("order") and self.need("by") and self.formula()
        self.descending = bool(self.order and self.skip("desc"))
        self.limit = int(self.tokens.pop(0)) if self.skip("limit") else None
        refuse(self.tokens != [""], "bad syntax")

    def skip(self, *words):
        return self.tokens[0] in words and self.tokens.pop(0)

    def need(self, word):
        refuse(not self.skip(word), "bad syntax")
        return True

    def item(self):
        first, count = self.tokens[0], len(self.tokens)
        formula, is_path = self.formula(), first[0].isalpha() or first[0] == "_"
        if self.skip("as"):
            name = self.tokens.pop(0)
        elif is_path and len(self.tokens) == count - 1:
            name = first.split(".")[-1] if "." in first and RULES.path_name == "last" else first
        else:
            name = f"{RULES.item_name}{len(self.items) + 1}"
        self.items[name] = formula

    def formula(self, depth=0):
        if depth == len(self.LEVELS):
            return self.simple()
        if self.LEVELS[depth] == ["not"] and self.skip("not"):
            inner = self.formula(depth)
            return lambda document: not inner(document)
        found = self.formula(depth + 1)
        if "=" in self.LEVELS[depth] and self.tokens[0] in ("between", "in"):
            return self.among(found, depth + 1)
        while sign := self.skip(*self.LEVELS[depth]):
            found = self.joined(sign, found, self.formula(depth + 1))
        return found

    def joined(self, sign, left, right):
        return lambda document: worked_out(sign, left(document), right(document))

    def among(self, value, depth):
        if self.skip("in"):
            choices = self.arguments()
            return lambda each: any(tested("=", value(each), choice(each)) for choice in choices)
        low, high = (
            self.need("between") and self.formula(depth),
            self.need("and") and self.formula(depth),
        )
        upper = "<=" if RULES.between == "both" else "<"
        return lambda each: (
            tested("<=", low(each), value(each)) and tested(upper, value(each), high(each))
        )

    def arguments(self):
        found = [self.need("(") and self.formula()]
        while self.skip(","):
            found.append(self.formula())
        return self.need(")") and found

    def simple(self):
        if self.tokens[0] == "(":
            return self.arguments()[0]
        if self.skip("case"):
            test, then, otherwise = (
                self.need(word) and self.formula() for word in ("when", "then", "else")
            )
            self.need("end")
            return lambda document: then(document) if test(document) else otherwise(document)
        word = self.tokens.pop(0)
        refuse(not re.match(r"['\w]", word), "bad syntax")
        if word.isdigit() or word[0] == "'" or word == "null":
            return lambda _: int(word) if word.isdigit() else None if word == "null" else word[1:-1]
        if self.tokens[0] != "(":
            return lambda document: at(document, word)
        refuse(word not in self.CALLS, "an unknown call")
        arguments = self.arguments()
        return lambda document: self.CALLS[word](*(each(document) for each in arguments))


def differing(old, new, prefix=""):
    def counted(document):
        kept = {
            key: value
            for key, value in document.items()
            if value is not None or RULES.null_key == "there"
        }
        return {
            key: value
            for key, value in kept.items()
            if key[0] != "_" or RULES.private_keys == "none"
        }

    old, new = counted(old), counted(new)
    for key in sorted(old.keys() | new.keys()):
        path, pair = prefix + key, (old.get(key), new.get(key))
        are_lists = all(isinstance(each, list) for each in pair) and pair[0] != pair[1]
        if key not in old or key not in new:
            yield ["add", path, new[key]] if key in new else ["drop", path, old[key]]
        elif all(isinstance(each, dict) for each in pair):
            yield from differing(*pair, f"{path}.")
        elif are_lists and RULES.list_diff == "places":
            yield from differing(
                *({str(n): item for n, item in enumerate(each)} for each in pair), f"{path}."
            )
        elif are_lists and RULES.list_diff == "items":
            yield from (["drop", path, item] for item in old[key] if item not in new[key])
            yield from (["add", path, item] for item in new[key] if item not in old[key])
        elif old[key] != new[key]:
            yield ["set", path, new[key]]


def misfits(value, shape, path):
    name, _, bounds = shape.partition(" ") if isinstance(shape, str) else (None, None, None)
    if type(value) is not {"integer": int, "text": str, "boolean": bool}.get(name, type(shape)):
        yield path, "type"
    elif bounds:
        low, high = map(int, bounds.split(".."))
        if not low <= (len(value) if name == "text" else value) <= high:
            yield path, "range"
    elif isinstance(shape, list):
        for number, item in enumerate(value):
            yield from misfits(item, shape[0], (*path, str(number)))
    elif isinstance(shape, dict):
        held = {
            key: each
            for key, each in value.items()
            if each is not None or RULES.null_fault == "type"
        }
        for key, inner in shape.items():
            if (name := key.rstrip("?")) in held:
                yield from misfits(held.pop(name), inner, (*path, name))
            elif name == key:
                yield (*path, name), "missing"
        for key in held:
            if {"all": True, "public": key[0] != "_", "inner": path}[RULES.extra_keys]:
                yield (*path, key), "extra"


class Session:
    def __init__(self):
        self.data, self.counts, self.uniques, self.saved = {}, {}, {}, []

    def insert(self, collection, documents):
        held, count, ids = list(self.data.get(collection, [])), self.counts.get(collection, 0), []
        for document in documents:
            document = {
                k: v for k, v in document.items() if v is not None or RULES.null_field == "kept"
            }
            if is_numbered := "_id" not in document:
                number = RULES.first_id + count
                document["_id"] = number if RULES.id_form == "number" else f"{collection}-{number}"
            if self._clashes(collection, [*held, document]):
                refuse(len(documents) == 1 or RULES.batch == "error", "a clash")
                ids.append(None)
            else:
                count += is_numbered
                held.append(document)
                ids.append(document["_id"])
        self.data[collection], self.counts[collection] = held, count
        return ids

    def find(self, collection, query, options=None):
        options = options or {}
        found = ordered(self._in_order(self._matches(collection, query)), options.get("sort", []))
        found, limit = found[options.get("skip", 0) :], options.get("limit")
        if limit is None and len(found) > 3:
            limit = int(RULES.page)
        found = found[: None if limit == 0 and RULES.zero_limit == "all" else limit]
        if "fields" not in options:
            return found
        keys = options["fields"] + ["_id"] * (RULES.keep_id == "always")
        return [
            {key: each.get(key) for key in keys if key in each or RULES.lacking == "null"}
            for each in found
        ]

    def count(self, collection, query):
        return len(self._matches(collection, query))

    def distinct(self, collection, key):
        values = [each.get(key) for each in self.data[collection]]
        items = [
            item for value in values for item in (value if isinstance(value, list) else [value])
        ]
        found = [item for item in dict.fromkeys(items) if item is not None]
        return (
            sorted(found, key=filtering.BsonComparable)
            if RULES.distinct_order == "sorted"
            else found
        )

    def update(self, collection, query, changes, options=None):
        options = options or {}
        found = self._in_order(self._unprotected("update", self._matches(collection, query)))
        if not found and options.get("upsert"):
            plain = {key: value for key, value in query.items() if not isinstance(value, dict)}
            return len(
                self.insert(collection, [changed(plain if RULES.upsert == "both" else {}, changes)])
            )
        found = found if len(found) < 2 or options.get("many", RULES.many) else found[:1]
        news = {each["_id"]: new for each in found if (new := changed(each, changes)) != each}
        for new in news.values():
            new[RULES.revision] = new.get(RULES.revision, 0) + 1
        if news:
            held = [news.get(each["_id"], each) for each in self.data[collection]]
            refuse(self._clashes(collection, held), "a clash")
            self.data[collection] = held
        return len(news if RULES.counted == "changed" else found)

    def remove(self, collection, query):
        found = self._unprotected("remove", self._matches(collection, query))
        refuse({"empty": not query, "many": len(found) > 2}.get(RULES.guard), "it is guarded")
        if found:
            self.data[collection] = [each for each in self.data[collection] if each not in found]
        return len(found)

    def unique(self, collection, key):
        refuse(self._clashes(collection, self.data[collection], key), "a clash")
        self.uniques.setdefault(collection, []).append(key)

    def aggregate(self, collection, pipeline):
        documents = self.data[collection]
        for stage in pipeline:
            ((name, spec),) = stage.items()
            if name == "$match":
                documents = [
                    each for each in documents if filtering.filter_applies(translated(spec), each)
                ]
            elif name == "$sort":
                documents = ordered(documents, spec)
            elif name == "$limit":
                documents = documents[:spec]
            elif name == "$unwind":
                documents = list(unwound(documents, spec))
            elif name == "$lookup":
                documents = list(self._looked_up(documents, spec))
            else:
                refuse(name != "$group", "an unknown stage")
                documents = grouped(documents, spec)
        return documents

    def begin(self):
        refuse(self.saved and RULES.nesting == "error", "already in a transaction")
        self.saved.append(copy.deepcopy((self.data, self.counts)))

    def commit(self):
        refuse(not self.saved and RULES.stray == "error", "not in a transaction")
        del self.saved[-1:]

    def rollback(self):
        if self.saved:
            self.data, counts = self.saved[-1]
            self.counts = counts if RULES.id_rollback == "restores" else self.counts
        self.commit()

    def select(self, question):
        asked = Question(question)
        refuse(asked.collection not in self.data, "an unknown collection")
        found = [
            each for each in self.data[asked.collection] if not asked.where or asked.where(each)
        ]
        if asked.order:
            nulls = [each for each in found if asked.order(each) is None]
            found = sorted(
                (each for each in found if each not in nulls),
                key=asked.order,
                reverse=asked.descending,
            )
            found = nulls + found if nulls and RULES.order_nulls == "first" else found + nulls
        return [
            {name: item(each) for name, item in asked.items.items()}
            for each in found[: asked.limit]
        ]

    def differences(self, old, new):
        return list(differing(old, new))

    def faults(self, document, shape):
        return sorted([".".join(path), kind] for path, kind in misfits(document, shape, ()))

    def _matches(self, collection, query):
        refuse(
            collection not in self.data and RULES.no_collection == "error", "an unknown collection"
        )
        query = translated(query)
        return [
            each for each in self.data.get(collection, []) if filtering.filter_applies(query, each)
        ]

    def _in_order(self, documents):
        return documents[::-1] if documents[1:] and RULES.natural == "newest" else documents

    def _unprotected(self, action, documents):
        return [
            each for each in documents if not (each.get(RULES.flag) and action in RULES.protects)
        ]

    def _clashes(self, collection, documents, *more):
        for key in ("_id", *self.uniques.get(collection, []), *more):
            values = [each.get(key) for each in documents if key in each or RULES.sparse == "clash"]
            if len(set(values)) < len(values):
                return True
        return False

    def _looked_up(self, documents, spec):
        for document in documents:
            query = {"code": document[spec["local"]]}
            found = [
                each for each in self.data[spec["from"]] if filtering.filter_applies(query, each)
            ]
            if found or RULES.lookup != "inner":
                yield document | {
                    spec["as"]: next(iter(found), None) if RULES.lookup == "one" else found
                }
