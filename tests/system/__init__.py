"""The product from outside: the CLI and the plugin, on recorded and patched cores."""
