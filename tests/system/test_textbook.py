"""The classic puzzles, each answered with its reason."""

from support.case import Case
from support.product import MAIN, ask, run, snapshot, text

S = snapshot(MAIN)
SON = S.objects["son"]


class Textbook(Case):
    def test_self_class_and_super_class_both_give_son(self):
        for route in ([], ["--super", "Son"]):
            answer = ask(S.core, "dispatch", SON, "class", *route)
            self.assertEqual((answer["method"], answer["returns"]["name"]), ("-[Root class]", "Son"))
        explained = text(S.core, "dispatch", SON, "class", "--super", "Son")
        self.assertIn("the search starts at Father", explained)
        self.assertIn("self is still the receiver", explained)

    def test_only_a_root_class_object_is_a_kind_of_its_own_class(self):
        answers = [ask(S.core, "kind", name, name) for name in ("Root", "Son")]
        flags = [answer[field] for answer in answers for field in ("is_kind_of", "is_member_of")]
        self.assertEqual(flags, [True, False, False, False])
        self.assertEqual(answers[0]["reason"], "Root (meta) → Root reaches Root")
        self.assertIn("Root (meta) → Root never reaches Son", answers[1]["reason"])

    def test_a_class_message_reaches_the_root_classs_instance_method(self):
        for receiver in ("Root", "Father"):
            self.assertEqual(ask(S.core, "dispatch", receiver, "foo")["imp"], S.imp("-[Root(Foo) foo]"))
            self.assertIn(
                "root metaclass's superclass is the root class", text(S.core, "dispatch", receiver, "foo")
            )

    def test_object_get_class_and_class_differ_for_a_class(self):
        answer = ask(S.core, "kind", "Son", "Son")
        self.assertEqual(answer["object_get_class"]["address"], S.classes["Son"]["metaclass"])
        self.assertEqual(answer["class"]["address"], S.classes["Son"]["address"])
        root_metaclass = S.classes["Root"]["metaclass"]
        self.assertEqual(ask(S.core, "object", root_metaclass)["class_address"], root_metaclass)

    def test_run_time_pairs_and_second_roots_have_valid_chains(self):
        for name in ("DynamicSon", "RuntimeRoot", "OtherRoot", "Leaf", "NSKVONotifying_Observed"):
            self.assertEqual(run("verify", name, "-t", S.core).returncode, 0)
            self.assertIn("The chain is whole", text(S.core, "chain", name))

    def test_an_overridden_class_method_makes_kind_unknown(self):
        answer = ask(S.core, "kind", S.objects["observed"], "Observed")
        self.assertEqual((answer["is_member_of"], answer["is_kind_of_by_isa"]), (None, True))
        self.assert_noted(answer, "-[NSKVONotifying_Observed class] overrides")

    def test_the_later_category_wins_and_the_rest_are_shadowed(self):
        answer = ask(S.core, "dispatch", "-[Son", "sleep]")
        self.assertEqual(answer["method"], "-[Father(OtherImage) sleep]")
        self.assertEqual(
            [s["method"] for s in answer["shadows"]], ["-[Father(SameImage) sleep]", "-[Father sleep]"]
        )

    def test_super_in_a_class_method_starts_among_the_metaclasses(self):
        self.assertEqual(
            ask(S.core, "dispatch", "Son", "family", "--super", "Son")["method"], "+[Father family]"
        )

    def test_an_unrealized_class_is_shown_as_it_will_be(self):
        self.assertIn("not realized yet", text(S.core, "class", "LibLazy"))
        self.assertIn("category Pending (pending)", text(S.core, "class", "LibLazy"))
        self.assertIn("after sliding", text(S.core, "class", "SlidUntouched"))

    def test_a_swizzled_small_method_shows_both_imps(self):
        third = next(m for m in ask(S.core, "class", "Swizzled")["methods"] if m["selector"] == "third")
        self.assertEqual(third["imp"], S.imp("replacementImp"))
        self.assertNotEqual(third["original_imp"], third["imp"])

    def test_raw_follows_bits_to_the_class_ro_t(self):
        structs = {s["type"]: s["address"] for s in ask(S.core, "class", "Son", "--raw")["structs"]}
        self.assertEqual(list(structs), ["objc_class", "class_rw_t", "class_rw_ext_t", "class_ro_t"])
        self.assertEqual(
            (structs["class_rw_t"], structs["class_ro_t"]), (S.classes["Son"]["rw"], S.classes["Son"]["ro"])
        )

    def test_the_tree_keeps_the_ancestors_of_a_match(self):
        tree = ask(S.core, "classes", "dynamics*", "--tree")["classes"]
        self.assertEqual(
            [(c["name"], c["depth"]) for c in tree],
            [("Root", 0), ("Father", 1), ("Son", 2), ("DynamicSon", 3)],
        )
