"""Writes the container of an Outlook message: a dictionary's dictionaries become its folders."""

import struct

END_OF_CHAIN, NOTHING, TABLE_SECTOR = 0xFFFF_FFFE, 0xFFFF_FFFF, 0xFFFF_FFFD


class Sectors:
    def __init__(self, size):
        self.size, self.data, self.next = size, b"", []

    def add(self, data):
        first, count = len(self.next), -(-len(data) // self.size)
        self.data += data.ljust(count * self.size, b"\0")
        self.next += [*range(first + 1, first + count), END_OF_CHAIN][:count]
        return first if count else END_OF_CHAIN

    def table(self):
        return struct.pack(f"<{len(self.next)}I", *self.next).ljust(512, b"\xff")


def compound_file(tree):
    """For up to 64 kB, which one sector of the allocation table covers."""
    large, small, entries = Sectors(512), Sectors(64), []

    def add(name, content, sibling):
        entry = [name, 1, sibling, NOTHING, 0, 0]
        entries.append(entry)
        number = len(entries) - 1
        if isinstance(content, dict):
            for child in content.items():
                entry[3] = add(*child, sibling=entry[3])
        else:
            start = (small if len(content) < 4096 else large).add(content)
            entry[1], entry[4], entry[5] = 2, start, len(content)
        return number

    add("Root Entry", tree, NOTHING)
    entries[0][1], entries[0][4], entries[0][5] = 5, large.add(small.data), len(small.data)
    directory = large.add(b"".join(directory_entry(*entry) for entry in entries))
    small_table, table = large.add(small.table()), len(large.next)
    large.next.append(TABLE_SECTOR)
    header = struct.pack(
        "<8s16x5H10x2I4x6I",
        *(bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6, 1, directory, 4096),
        *(small_table, -(-len(small.table()) // 512), END_OF_CHAIN, 0, table),
    )
    return header.ljust(512, b"\xff") + large.data + large.table()


def directory_entry(name, kind, sibling, child, start, size):
    name = name.encode("utf-16-le")
    fields = (name, len(name) + 2, kind, 1, NOTHING, sibling, child, start, size)
    return struct.pack("<64sH2B3I36xIQ", *fields)


def folder(properties, header=8, recipients=(), attachments=()):
    """Texts, bytes and folders by their tags. `header` is 32 at the top, 24 for attached mail."""
    tree, numbers = {}, bytes(header)
    for tag, value in properties.items():
        if isinstance(value, int):
            numbers += struct.pack("<2xH4xQ", tag, value)
        elif isinstance(value, str):
            tree[f"__substg1.0_{tag:04X}001F"] = value.encode("utf-16-le")
        else:
            kind = "000D" if isinstance(value, dict) else "0102"
            tree[f"__substg1.0_{tag:04X}{kind}"] = value
    for prefix, parts in (("recip", recipients), ("attach", attachments)):
        tree |= {f"__{prefix}_version1.0_#{n:08X}": folder(it) for n, it in enumerate(parts)}
    return tree | {"__properties_version1.0": numbers}
