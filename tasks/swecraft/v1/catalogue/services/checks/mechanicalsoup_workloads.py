"""A crawler that reads pages and fills in a form."""

import inputs
import mechanicalsoup

FORM = '<form action="/search"><input name="q"><select name="size"><option>10<option>50</select>'


def workload_crawl(rng):
    browser = mechanicalsoup.StatefulBrowser(soup_config={"features": "html.parser"})
    browser.open_fake_page(f"{inputs.html(rng, 7)}{FORM}</form>", inputs.link(rng))
    links = [browser.absolute_url(link["href"]) for link in browser.links()]
    leads = [part.select_one("p.lead > b").text for part in browser.page.select("section.part")]
    browser.select_form('form[action="/search"]')
    browser["q"] = inputs.sentence(rng, 2)
    return links, leads, str(browser.form.form)
