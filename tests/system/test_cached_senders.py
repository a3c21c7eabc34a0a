"""`senders` in a library of the shared cache, whose selector references hold the cache's own selectors."""

import struct

from support.case import Case
from support.core import Core
from support.product import ask, snapshot

from .test_stopped_send import assemble

CACHED = snapshot("951.1-arm64e-ios-sharedcache")


class CachedSenders(Case):
    def test_a_load_from_a_reference_sends_only_the_selector_that_it_holds(self):
        core, code = Core(CACHED), int(CACHED.imp("-[Father(SameImage) speak]"), 16)
        image = next(i for i in CACHED.truth["runtime"]["images"] if i["path"].endswith("libScenario.dylib"))
        header = core.read(int(image["address"], 16), 8192)
        (linked,) = struct.unpack_from("<Q", header, header.index(b"__objc_selrefs") + 32)
        slot = linked + int(CACHED.truth["shared_cache"]["slide"], 16)
        source = f"adrp x1, #{(slot & -4096) - (code & -4096)}\n ldr x1, [x1, #{slot % 4096}]"
        core.write(code, assemble("arm64-apple-ios", source))
        for reference, is_sent in ((slot, True), (slot + 8, False)):
            selector = core.read(core.word(reference), 256).split(b"\0")[0].decode()
            senders = ask(self.save(core), "senders", selector, "--image", "libScenario.dylib")["senders"]
            self.assertEqual(hex(code + 4) in [each["address"] for each in senders], is_sent, selector)
