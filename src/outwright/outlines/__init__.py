"""The outline value type, with its parsing and rendering."""
