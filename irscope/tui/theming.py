"""Hands an irscope theme to Textual."""

from msgspec.structs import asdict
from textual.theme import Theme as TextualTheme

from irscope.support.theme import Theme


def textual_theme(theme: Theme) -> TextualTheme:
    """Each colour is also a CSS variable: `added_background` is `$ir-added-background`."""
    own = {
        f"ir-{key.replace('_', '-')}": colour
        for key, colour in asdict(theme).items()
        if key not in ("name", "dark", "palette")
    }
    # Textual would blend these itself, to shades whose contrast nobody has checked.
    exact = {
        "border": theme.accent,
        "border-blurred": theme.border,
        "text-muted": theme.muted,
        "block-cursor-background": theme.selection,
        "block-cursor-foreground": theme.text,
        "block-cursor-blurred-background": theme.selection,
        "block-cursor-blurred-foreground": theme.text,
        "input-selection-background": theme.selection,
        "footer-background": theme.surface,
        "footer-key-foreground": theme.accent,
        "footer-description-foreground": theme.text,
        "scrollbar": theme.border,
        "scrollbar-hover": theme.muted,
        "scrollbar-active": theme.accent,
        "scrollbar-background": theme.background,
        "scrollbar-corner-color": theme.background,
    }
    return TextualTheme(
        name=theme.name,
        dark=theme.dark,
        primary=theme.accent,
        secondary=theme.type,
        accent=theme.accent,
        foreground=theme.text,
        background=theme.background,
        surface=theme.surface,
        panel=theme.surface,
        warning=theme.warning,
        error=theme.error,
        success=theme.ok,
        variables=own | exact,
    )
