"""Every snapshot, against what the runtime itself answered."""

from support.case import Case
from support.product import ask, ask_all, snapshots


def rows(items, *fields):
    return sorted(tuple(item[field] for field in fields) for item in items)


class Snapshots(Case):
    def each(self, check):
        for snapshot in snapshots():
            with self.subTest(snapshot.name):
                check(snapshot)

    def test_sends(self):
        def check(snapshot):
            answers = self.assert_predicts_every_send(snapshot, snapshot.core)
            for send, got in zip(snapshot.answerable("sends"), answers, strict=True):
                self.assertFalse(got["cache_disagrees"], send)
                if send["outcome"] == "method" and send["imp_symbol"] and "imp_source" not in send:
                    self.assertEqual(got["symbol"], send["imp_symbol"], send)
                if got["outcome"] == "method":
                    calls = [f"+[{call['class']} initialize]" for call in got["runs_first"]]
                    self.assertEqual(calls, send.get("ran_first", []), send)

        self.each(check)

    def test_classes(self):
        def check(snapshot):
            wanted = snapshot.answerable("classes")
            for want, got in zip(
                wanted, ask_all(snapshot.core, [["class", c["name"]] for c in wanted]), strict=True
            ):
                for field in ("address", "metaclass", "realized", "initialized", "instance_size", "image"):
                    self.assertEqual(got[field], want[field], want["name"])
                for field in ("methods", "class_methods"):
                    self.assertEqual(*(rows(c[field], "selector", "types", "imp") for c in (got, want)))
                for field in ("properties", "class_properties"):
                    self.assertEqual(*(rows(c[field], "name", "attributes") for c in (got, want)))
                self.assertEqual(*(rows(c["ivars"], "name", "type", "offset", "size") for c in (got, want)))
                self.assertCountEqual(got["protocols"], want["protocols"])

        self.each(check)

    def test_class_list_has_the_loaded_classes_and_no_others(self):
        def check(snapshot):
            listed = {c["address"] for c in ask(snapshot.core, "classes")["classes"]}
            self.assertLessEqual({c["address"] for c in snapshot.answerable("classes")}, listed)
            self.assertLessEqual(listed, {c["address"] for c in snapshot.truth["classes"]})

        self.each(check)

    def test_caches(self):
        def check(snapshot):
            wanted = [c for c in snapshot.answerable("classes") if c["cache"]]
            for want, got in zip(
                wanted, ask_all(snapshot.core, [["cache", c["name"]] for c in wanted]), strict=True
            ):
                self.assertEqual(got["capacity"], want["cache"]["capacity"])
                self.assertEqual(got["disguised"], want["cache"].get("disguised", False))
                self.assertEqual(
                    *(rows(c["entries"], "slot", "selector", "imp") for c in (got, want["cache"]))
                )
                self.assertTrue(all(entry["agrees_with_lists"] for entry in got["entries"]), want["name"])

        self.each(check)

    def test_objects_and_tagged_pointers(self):
        def check(snapshot):
            live = [o for o in snapshot.answerable("objects") if not o["freed"]]
            for want, got in zip(
                live, ask_all(snapshot.core, [["object", o["address"]] for o in live]), strict=True
            ):
                self.assertEqual((got["kind"], got["class"]), ("instance", want["class"]))
                self.assertIn(got["retain_count"], (None, want["retain_count"]))
                self.assertLessEqual(got.get("retain_count_at_least", 0), want["retain_count"])
            for want in snapshot.answerable("tagged"):
                got = ask(snapshot.core, "object", want["word"])
                for field in ("class", "tag", "extended", "signed_payload"):
                    self.assertEqual(got[field], want[field])

        self.each(check)

    def test_protocols(self):
        def check(snapshot):
            wanted = snapshot.answerable("protocols")
            for want, got in zip(
                wanted, ask_all(snapshot.core, [["protocol", p["name"]] for p in wanted]), strict=True
            ):
                self.assertCountEqual(got["inherits"], want["inherits"])
                for field in (
                    "required_methods",
                    "required_class_methods",
                    "optional_methods",
                    "optional_class_methods",
                ):
                    self.assertCountEqual([m["selector"] for m in got[field]], want[field])
                direct = {c["name"] for c in got["adopted_by"] if "through" not in c}
                adopters = {
                    c["name"] for c in snapshot.truth["classes"] if want["name"] in c.get("protocols", [])
                }
                self.assertEqual(direct, adopters)

        self.each(check)

    def test_info_confirms_the_layouts(self):
        def check(snapshot):
            info = ask(snapshot.core, "info")
            self.assertEqual(f"objc4-{info['objc4']}", snapshot.truth["runtime"]["objc4"])
            standings = {finding["subject"]: finding["standing"] for finding in info["evidence"]}
            for subject in ("class_rw_t", "cache count", "cache hash", "cached IMPs"):
                self.assertEqual(standings[subject], "confirmed", subject)
            self.assertEqual(info["missing_files"], [])

        self.each(check)
