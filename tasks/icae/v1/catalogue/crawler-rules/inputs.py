GROUPS = [
    "Disallow: /shop\nAllow: /shop/sale\nDisallow: /*.pdf$",
    "Allow: /docs\nDisallow: /docs\nDisalow: /tmp\nDisallow: /*?sort",
    "Disallow: /Shop\n\nDisallow: /docs\nAllow: /docs/index.html",
    "Dissalow: /docs\nDisallow /tmp\nDisallow: /%7Eann\nAlow: /tmp/a",
]
URLS = [
    *("/shop", "/shop/sale/1", "/docs/", "/docs/a.pdf", "/docs/a.pdf?v=2", "/tmp/a", "/~ann/cv"),
    *("/list?sort=up", "/", "/robots.txt", "/about", "https://example.com/SHOP/x"),
]


@cases(40)
def mixed_files(do, random):
    agents = random.sample(["*", "shopbot", "bot", "shop"], 2)
    groups = [f"User-agent: {agent}\n{random.choice(GROUPS)}\n" for agent in agents]
    crawler = random.choice(["shopbot", "ShopBot/2.1", "Mozilla (shopbot)"])
    do.allowed("".join(groups), crawler, random.sample(URLS, 7))


@cases(1)
def sitemaps(do, random):
    do.sitemaps("Sitemap: /a.xml\nSitemaps: https://example.com/b.xml\nSitemap: /a.xml\n")
