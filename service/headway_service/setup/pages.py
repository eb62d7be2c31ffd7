"""The addresses of the set-up pages, and the headers that every one of them carries."""

from flask import Response, render_template

SETUP_PATH = "/setup"
CALLBACK_PATH = "/setup/created"
INSTALLED_PATH = "/setup/installed"


def page(name: str, status: int = 200, /, *, posts_to: str = "'self'", **context: object) -> Response:
    policy = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    headers = {
        "Content-Security-Policy": f"{policy}; form-action {posts_to}",
        # The address holds the link's secret. `no-referrer` would also blank the `Origin` of a form.
        "Referrer-Policy": "strict-origin",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(render_template(f"setup/{name}.html", **context), status, headers)
