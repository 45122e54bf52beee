import jsonpatch
import jsonpointer

FAILURES = {
    jsonpatch.InvalidJsonPatch: "invalid",
    jsonpatch.JsonPatchConflict: "conflict",
    jsonpatch.JsonPatchTestFailed: "test",
    jsonpointer.JsonPointerException: "pointer",
}


def apply(document, patch):
    return jsonpatch.apply_patch(document, patch)


def preview(document, patches):
    outcomes = []
    for patch in patches:
        try:
            outcomes.append({"document": jsonpatch.apply_patch(document, patch)})
        except tuple(FAILURES) as failure:
            outcomes.append({"failed": FAILURES[type(failure)]})
    return outcomes


def get(document, pointer, **options):
    return jsonpointer.resolve_pointer(document, pointer, **options)


def put(document, pointer, value):
    return jsonpointer.set_pointer(document, pointer, value, inplace=False)


def address(parts):
    return jsonpointer.JsonPointer.from_parts(parts).path
