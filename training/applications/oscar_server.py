"""The django-oscar shop and its dashboard, with a small bookshop's stock and orders."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

PACKAGES = [
    "django-oscar[sorl-thumbnail]==3.2.6",
    "django==4.2.20",
    "setuptools==75.8.0",
    "whoosh==2.7.4",
]
LOGIN = [
    {"type": "goto", "url": "/accounts/login/"},
    {"type": "fill", "selector": "#id_login-username", "value": "admin@example.com"},
    {"type": "fill", "selector": "#id_login-password", "value": "Tiller-2031"},
    {"type": "click", "selector": "[name=login_submit]"},
]
# "Text" is in the toolbar of an editor that loads late.
VOLATILE = r"\b[ap]\.m\.|\b(noon|midnight|minutes?|hours?|days?|Text)\b|csrfmiddlewaretoken=\w+"
SETTINGS = """
from pathlib import Path
import oscar
from oscar.defaults import *
BASE = Path(__file__).parent
SECRET_KEY, DEBUG, SITE_ID, USE_TZ = "for-tests", True, 1, True
ROOT_URLCONF, STATIC_URL, MEDIA_URL, MEDIA_ROOT = "urls", "/static/", "/media/", BASE / "data/media"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = oscar.INSTALLED_APPS + ["sorl.thumbnail"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE / "data/db.sqlite3"}}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "oscar.apps.basket.middleware.BasketMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "APP_DIRS": True,
    "OPTIONS": {"debug": False, "context_processors": [
        "django.contrib.auth.context_processors.auth",
        "django.template.context_processors.request",
        "django.template.context_processors.i18n",
        "django.contrib.messages.context_processors.messages",
        "oscar.apps.search.context_processors.search_form",
        "oscar.apps.checkout.context_processors.checkout",
        "oscar.core.context_processors.metadata",
    ]},
}]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
HAYSTACK_CONNECTIONS = {"default": {
    "ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": str(BASE / "data/index"),
}}
LANGUAGES = [("en-us", "English"), ("de", "Deutsch"), ("es", "Español"), ("fr", "Français")]
OSCAR_SHOP_NAME = "Harbour Books"
OSCAR_INITIAL_ORDER_STATUS = "Pending"
OSCAR_ORDER_STATUS_PIPELINE = {
    "Pending": ("Being processed", "Cancelled"),
    "Being processed": ("Complete", "Cancelled"),
    "Complete": (),
    "Cancelled": (),
}
"""
URLS = """
from django.apps import apps
from django.conf import settings
from django.conf.urls.static import static
from django.urls import include, path
urlpatterns = [
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
    *static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT),
]
"""
SEED = """
from decimal import Decimal
from django.contrib.auth.models import User
from django.core.management import call_command
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.core.loading import get_class, get_model
def make(model, **fields):
    return get_model(*model.split(".")).objects.create(**fields)
admin = User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")
uk, _ = [
    make("address.Country", iso_3166_1_a2=code, name=name, printable_name=name,
         is_shipping_country=True)
    for code, name in [("GB", "United Kingdom"), ("IE", "Ireland")]
]
for line, city, code in [("12 Mill Lane", "Leeds", "LS1 4AB"), ("8 Dock Road", "Hull", "HU1 2AA")]:
    make("address.UserAddress", user=admin, first_name="Alex", last_name="Reed", line1=line,
         line4=city, postcode=code, country=uk)
book = make("catalogue.ProductClass", name="Book")
partner, *_ = [
    make("partner.Partner", name=name) for name in ["Northern Books", "Northern Books Outlet"]
]
products = []
for at, (title, shelf, price, count) in enumerate([
    ("Coastal Walks", "Travel", "14.99", 20),
    ("Coastal Walks, Pocket Edition", "Travel", "7.99", 8),
    ("Bread at Home", "Cooking", "18.50", 12), ("Bread at Home 2", "Cooking", "19.50", 0),
    ("The Winter Garden", "Gardening", "22.00", 9), ("The Water Garden", "Gardening", "16.00", 15),
]):
    product = make("catalogue.Product", title=title, upc=f"5012000{at}", product_class=book)
    product.categories.add(create_from_breadcrumbs(shelf))
    make("partner.StockRecord", product=product, partner=partner, partner_sku=f"NB-10{at}",
         price=Decimal(price), num_in_stock=count)
    products.append(product)
for at, name in enumerate(["Nora Quinn", "Nora Quinlan", "Sam Patel", "Ivy Chen"]):
    first, last = name.split()
    user = User.objects.create_user(
        last.lower(), f"{last.lower()}@example.com", first_name=first, last_name=last)
    basket = make("basket.Basket", owner=user)
    basket.strategy = get_class("partner.strategy", "Default")()
    basket.add_product(products[[0, 1, 2, 4][at]])
    method = get_class("shipping.methods", "Free")()
    charge = method.calculate(basket)
    total = get_class("checkout.calculators", "OrderTotalCalculator")().calculate(basket, charge)
    get_class("order.utils", "OrderCreator")().place_order(
        basket, total, method, charge, user=user, shipping_address=make(
            "order.ShippingAddress", first_name=first, last_name=last, line1=f"{at + 3} High St",
            line4="York", postcode="YO1 7HH", country=uk))
    basket.submit()
call_command("rebuild_index", interactive=False, verbosity=0)
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, *PACKAGES)
    (folder / "settings.py").write_text(SETTINGS)
    (folder / "urls.py").write_text(URLS)
    (folder / "stock.py").write_text(SEED)
    for arguments in [["migrate", "--verbosity=0"], ["shell", "--command", "import stock"]]:
        subprocess.run(django(folder, *arguments), cwd=folder, check=True)


def django(folder: Path, *arguments: str) -> list[str]:
    return [str(folder / "venv/bin/python"), "-m", "django", *arguments, "--settings=settings"]


def command(folder: Path, data: Path, port: int) -> list[str]:
    return django(folder, "runserver", "--noreload", f"127.0.0.1:{port}")


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
