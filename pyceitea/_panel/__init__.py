"""Gene panels: selection, evaluation and label transfer. No AnnData here."""
