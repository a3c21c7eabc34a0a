"""The names that `object` gives to an object's image and to its association keys."""

from support.case import Case
from support.product import MAIN, ask, snapshot, text

S = snapshot(MAIN)


class Labels(Case):
    def test_an_instance_is_shown_with_the_image_of_its_class_and_its_ivars(self):
        shown = text(S.core, "object", S.objects["cycle_a"])
        self.assertRegex(shown, rf"class +Node  {S.classes['Node']['address']}  Scenario\n")
        self.assertRegex(shown, r"Ivars\n +\+8 +next")

    def test_a_selector_that_is_an_associations_key_is_named(self):
        keys = [each["key_name"] for each in ask(S.core, "object", S.objects["person"])["associations"]]
        self.assertIn("@selector(name)", keys)
