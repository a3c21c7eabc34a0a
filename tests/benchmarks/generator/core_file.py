"""Saves a process as an MH_CORE file, laid out as LLDB or the kernel would."""

import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from pathlib import Path

from . import load_commands as lc
from .load_commands import LC, Extent
from .memory import PAGE_SIZE, Protection, align_up, c_string
from .model import FileType, Image
from .process import Process, Thread

ADDRESSABLE_BITS = 47
ARM_THREAD_STATE64 = 6
ARM_EXCEPTION_STATE64 = 7
THREAD_ID = 0x1092
IMAGE_INFOS_HEAD = struct.Struct("<IIQI4x")
IMAGE_ENTRY = struct.Struct("<Q16sQQII")
IMAGE_SEGMENT = struct.Struct("<16sQ8x")

# A note's payload may hold file offsets, so it is made once its own is known.
Notes = dict[str, Callable[[int], bytes]]


class Style(StrEnum):
    FULL = "full"
    KERNEL = "kernel"


@dataclass(frozen=True, slots=True)
class _Segment:
    span: range
    protection: Protection
    data: bytes | bytearray = b""  # the rest is a hole in the file


def write_core(path: Path, style: Style, process: Process, filler: list[range]) -> None:
    segments = [_Segment(span, Protection.READ_WRITE) for span in filler]
    for region in process.memory.regions:
        segments.append(
            _Segment(range(region.address, region.address + region.size), region.protection, region.data)
        )
    segments.sort(key=lambda segment: segment.span.start)
    assert all(low.span.stop <= high.span.start for low, high in pairwise(segments))

    # Only the offsets in the header depend on its size, so a first draft measures it.
    notes = _notes(style, process)
    draft = _header(style, process.thread, segments, [0] * len(segments), dict.fromkeys(notes, range(0)))
    with path.open("wb") as file:
        file.seek(len(draft))
        note_spans = {}
        for owner, make_payload in notes.items():
            start = file.seek(align_up(file.tell(), 16))
            note_spans[owner] = range(start, start + file.write(make_payload(start)))

        offsets = []
        end = align_up(file.tell(), PAGE_SIZE)
        for segment in segments:
            offsets.append(file.seek(end))
            file.write(segment.data)
            end += len(segment.span)
        file.truncate(end)
        file.seek(0)
        file.write(_header(style, process.thread, segments, offsets, note_spans))


def _header(
    style: Style, thread: Thread, segments: list[_Segment], offsets: list[int], notes: dict[str, range]
) -> bytes:
    commands = [
        lc.segment_command("", Extent(segment.span.start, len(segment.span), offset), segment.protection, [])
        for segment, offset in zip(segments, offsets, strict=True)
    ]
    commands.append(_thread_command(thread))
    for owner, span in notes.items():
        commands.append(lc.command(LC.NOTE, struct.pack("<16sQQ", owner.encode(), span.start, len(span))))
    subtype = lc.CPU_SUBTYPE_ARM64_ALL if style == Style.KERNEL else lc.CPU_SUBTYPE_ARM64E
    return lc.mach_header(FileType.CORE, subtype, 0, commands)


def _thread_command(thread: Thread) -> bytes:
    x = [thread.receiver.address, thread.selector.address, *[0] * 27]
    general = struct.pack(
        "<33Q8x", *x, thread.sp, thread.lr, thread.sp, thread.pc
    )  # x29 is the frame pointer
    states = {ARM_THREAD_STATE64: general, ARM_EXCEPTION_STATE64: bytes(16)}
    payload = b"".join(
        struct.pack("<II", flavor, len(state) // 4) + state for flavor, state in states.items()
    )
    return lc.command(LC.THREAD, payload)


def _notes(style: Style, process: Process) -> Notes:
    if style == Style.KERNEL:
        return {"addrable bits": lambda _: struct.pack("<II8x", 3, ADDRESSABLE_BITS)}
    return {
        "addrable bits": lambda _: struct.pack("<III4x", 4, ADDRESSABLE_BITS, ADDRESSABLE_BITS),
        "process metadata": lambda _: c_string(json.dumps({"threads": [{"thread_id": THREAD_ID}]})),
        "all image infos": lambda offset: _all_image_infos(process.images, offset),
    }


def _all_image_infos(images: list[Image], offset: int) -> bytes:
    entries_offset = offset + IMAGE_INFOS_HEAD.size
    segments_offset = entries_offset + len(images) * IMAGE_ENTRY.size
    paths_offset = segments_offset + sum(len(image.segments) for image in images) * IMAGE_SEGMENT.size

    entries, segments, paths = bytearray(), bytearray(), bytearray()
    for image in images:
        path_at, segments_at = paths_offset + len(paths), segments_offset + len(segments)
        executing = image.file_type == FileType.EXECUTE or image.path.endswith("/libobjc.A.dylib")
        entries += IMAGE_ENTRY.pack(
            path_at, image.uuid, image.address, segments_at, len(image.segments), executing
        )
        for name, span in image.segments.items():
            segments += IMAGE_SEGMENT.pack(name.encode(), span.start)
        paths += c_string(image.path)
    return (
        IMAGE_INFOS_HEAD.pack(1, len(images), entries_offset, IMAGE_ENTRY.size) + entries + segments + paths
    )
