"""`headway doctor`: finds what keeps an installation from working, and changes nothing."""
