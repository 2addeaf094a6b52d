"""What `import rmlang` offers."""
