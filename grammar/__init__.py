"""The Lark grammar, installed as `rmlang.grammar`."""
