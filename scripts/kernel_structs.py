"""Writes the kernels' structs from the host's, so that each has one definition.

docs/gpu.md says how to use it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

# Each type's name in the kernels, and its size. T is the module's precision.
SCALARS = {"bool": ("bool", 1), "u32": ("u32", 4), "u64": ("u64", 8)}
SCALARS |= {"f32": ("float", 4), "f64": ("double", 8), "Vec3": ("Vec3", 24), "Six": ("Load", 48)}
SCALARS |= {"PartnerKey": SCALARS["u64"]}
VECTORS = {"[T; 3]": "Real3", "[T; 4]": "Real4", "[[f64; 3]; 3]": "Matrix"}

STRUCT = r"^#\[repr\((C|u32)\)\]\n((?:#.*\n)*)[\w() ]*?(?:struct|enum) (\w+)\S* \{\n((?:.*\n)*?)\}"
FIELD = r"^ +(?:pub\S* )?(\w+): (.+?),(?: +// (?:as (\w+)|(flattened)|.*))?$"


@dataclass(frozen=True)
class Struct:
    name: str
    kernel_name: str
    file: Path
    # Each one's name, type, name in the kernels if it has another, and whether it is flattened.
    fields: list[tuple[str, str, str, str]]


@dataclass(frozen=True)
class Type:
    """A Rust type as C++ declares it: `name member[count]`."""

    name: str
    size: int
    alignment: int
    count: str = ""


class Host:
    """The structs of the crates under `root`, with `real` as their T."""

    def __init__(self, root: Path, real: str) -> None:
        self.scalars, self.structs = SCALARS | {"T": ("Real", SCALARS[real][1])}, list[Struct]()
        for crate in ("gpu-kernels", "solver-core"):
            for file in sorted((root / crate / "src").rglob("*.rs")):
                for kind, notes, name, body in re.findall(STRUCT, file.read_text("utf-8"), re.M):
                    alias = re.findall(r'alias = "(\w+)"', notes) or [name]
                    if kind == "u32":
                        self.scalars[name] = SCALARS["u32"]
                    else:
                        fields = re.findall(FIELD, body, re.M)
                        self.structs.append(Struct(name, alias[0], file, fields))

    def named(self, kernel_name: str) -> Struct | None:
        return next((it for it in self.structs if it.kernel_name == kernel_name), None)

    def used_by(self, user: Struct, name: str) -> Struct:
        """That of the user's own file or folder, or else the one with an alias, or the first."""
        if name.endswith("<f64>"):
            generic = self.used_by(user, name.removesuffix("<f64>"))
            fields = [(a, re.sub(r"\bT\b", "f64", b), c, d) for a, b, c, d in generic.fields]
            return replace(generic, fields=fields)
        found = [it for it in self.structs if it.name == name]
        if not found:
            raise LookupError(f"{user.file}: {name}, in {user.name}, is not a #[repr(C)] struct")
        near = [it for it in found if it.file.parent == user.file.parent] or found
        return max(near, key=lambda it: (it.file == user.file, it.kernel_name != name))

    def type_of(self, user: Struct, rust: str) -> Type:
        if array := re.fullmatch(r"\[(.+); (\d+)\]", rust):
            each, count = self.type_of(user, array[1]), int(array[2])
            name, counts = VECTORS.get(rust, each.name), f"[{count}]{each.count}"
            return Type(name, count * each.size, each.alignment, "" if rust in VECTORS else counts)
        if array := re.fullmatch(r"Array<(.+)>", rust):
            each = self.type_of(user, array[1])
            return Type(f"Array<{each.name}{each.count}>", 16, 8)
        if rust in self.scalars:
            name, size = self.scalars[rust]
            return Type(name, size, min(size, 8))
        struct = self.used_by(user, rust.removesuffix("<T>"))
        members = list(self.members(struct))
        alignment = max(member.alignment for _, member, _, _ in members)
        end = members[-1][2] + members[-1][1].size
        return Type(struct.kernel_name, end + -end % alignment, alignment)

    def members(self, struct: Struct, end: int = 0) -> Iterator[tuple[str, Type, int, Type]]:
        """Each one's name, type and offset by the rules of `repr(C)`, and what it is a list of."""
        for name, rust, view, flattened in struct.fields:
            whole = self.type_of(struct, rust)
            offset = end + -end % whole.alignment
            end = offset + whole.size
            each = self.type_of(struct, element := re.sub(r"^Array<(.+)>$", r"\1", rust))
            if view:
                each = Type(view, each.size, each.alignment)
                whole = each if element == rust else Type(f"Array<{view}>", 16, 8)
            if flattened:
                yield from self.members(self.used_by(struct, rust.removesuffix("<T>")), offset)
            else:
                yield name, whole, offset, each

    def macros(self, source: str) -> list[str]:
        """A `#define` for each struct that the source asks for. It asserts the host's layout."""
        lines = []
        for name in dict.fromkeys(re.findall(r"\bHOST_(?:STRUCT|FIELDS)\(([A-Z]\w*)\)", source)):
            if not (struct := self.named(name)):
                raise LookupError(f"no #[repr(C)] struct is called {name}, or has that alias")
            members, claims = [], [f"sizeof({name}) == {self.type_of(struct, struct.name).size}"]
            for member, whole, offset, each in self.members(struct):
                members.append(f"{whole.name} {member}{whole.count};")
                claims.append(f"offsetof({name}, {member}) == {offset}")
                claims.append(f"sizeof({each.name}{each.count}) == {each.size}")
            asserts = "".join(f'static_assert({it}, "{it} on the host");' for it in claims)
            check = f"DEVICE static void check_layout() {{ {asserts} }}"
            lines.append(f"#define FIELDS_OF_{name} {' '.join(members)} {check}")
        return lines
