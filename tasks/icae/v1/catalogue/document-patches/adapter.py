import jsonpatch
import jsonpointer

FAILURES = {
    jsonpatch.InvalidJsonPatch: "invalid",
    jsonpatch.JsonPatchConflict: "conflict",
    jsonpatch.JsonPatchTestFailed: "test",
    jsonpointer.JsonPointerException: "pointer",
}


def _edits(patch):
    for edit in patch:
        if "op" not in edit or "path" not in edit or edit["op"] in jsonpatch.JsonPatch.operations:
            yield edit
        elif RULES.unknown_op != "skipped":
            yield edit | {"op": edit["op"].lower()} if RULES.unknown_op == "folded" else edit


def apply(document, patch):
    result = jsonpatch.apply_patch(document, list(_edits(patch)))
    if isinstance(result, dict) and RULES.revision:
        result = result | {RULES.revision: result.get(RULES.revision, 0) + 1}
    return result


def preview(document, patches):
    outcomes = []
    for patch in patches:
        try:
            outcomes.append({"document": apply(document, patch)})
        except tuple(FAILURES) as failure:
            reason = FAILURES[type(failure)]
            if reason == "pointer" and str(failure).startswith(("member", "index")):
                reason = RULES.lost_parent
            outcomes.append({"failed": reason})
    return outcomes


def get(document, pointer, **options):
    if RULES.nowhere == "null":
        options.setdefault("default", None)
    value = jsonpointer.resolve_pointer(document, pointer, **options)
    return options.get("default") if value is None and RULES.stored_null == "default" else value


def put(document, pointer, value):
    found, parent = jsonpointer.JsonPointer(pointer), document
    for part in found.parts[:-1]:
        if isinstance(parent, dict) and RULES.put_parent == "created":
            parent.setdefault(part, {})
        parent = found.walk(parent, part)
    inserts = found.parts and isinstance(parent, list) and RULES.put_item == "inserts"
    if inserts and found.parts[-1] != "-":
        parent.insert(found.get_part(parent, found.parts[-1]), value)
        return document
    return found.set(document, value, inplace=False)


def address(parts):
    return jsonpointer.JsonPointer.from_parts(parts).path
