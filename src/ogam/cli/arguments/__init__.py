"""The commands' arguments. They import nothing heavy, so that `ogam --help` is quick."""
