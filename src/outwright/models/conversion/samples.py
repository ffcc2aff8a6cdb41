"""Texts that conversions are calibrated and checked on. No model is checked on its own calibration text."""

from outwright.models.protocol import Message

CALIBRATION = (
    Message("system", "You are a careful editor who writes plainly."),
    Message(
        "user",
        "Outline this article.\n\nThe harbour at Kelby silted up in 1874, and the herring fleet moved 12 miles "
        "north. For two generations the town lived on rope-making. Then the railway came, bringing visitors "
        "who wanted sea air and cheap lodgings. By 1920 there were forty boarding houses, a pier and a "
        'bandstand. "We sold the view," one landlady said, "because we had nothing else."',
    ),
    Message("assistant", "## The harbour closes\n- Rope-making (1874-1900)\n\n## Visitors arrive by rail"),
    Message("user", "Now write a short story from it. 请用一句话总结。"),
    Message(
        "assistant",
        "She stood on the quay and watched the last boat leave. Nobody spoke. That winter her father learned "
        "to twist hemp, and she learned to count the coins twice before she spent them.",
    ),
)

CHECK = (
    Message(
        "user",
        "Give this passage a heading, then explain it simply.\n\nBread rises because yeast feeds on sugars in "
        "the flour and gives off carbon dioxide. Kneading links the proteins of wheat into gluten, an elastic "
        "net that traps the gas. In a warm kitchen the dough doubles in about 90 minutes; in a refrigerator "
        "it takes all night, but tastes better, since slow fermentation leaves more acids behind. The heat "
        "of the oven makes the bubbles swell once more before the crust sets.",
    ),
    Message(
        "assistant",
        "Why bread rises\n\nYeast is a living thing. It eats, it breathes out gas, and the dough holds that "
        "gas in thousands of small pockets. If you give it more time, you get more flavour.",
    ),
    Message("user", "Write a paragraph of a story in which a baker oversleeps."),
    Message(
        "assistant",
        "The light was already on the ceiling when he woke, and he knew at once that something was wrong. He "
        "had not seen the sun from his bed in eleven years. Downstairs the dough had climbed out of its "
        "bowls and was hanging from the edge of the table. Someone knocked on the shop door. He pulled on "
        "his apron, took a deep breath, and went to tell the first customer that there would be no bread "
        "until noon. To his surprise she laughed, rolled up her sleeves and asked where he kept the flour.",
    ),
)

_CLAIMS = {
    CHECK[1].content: (
        "Yeast makes the dough rise.",
        "Dough that is given longer tastes better.",
        "The dough holds no gas.",
        "Yeast is a mineral.",
        "Bread was first baked in Egypt.",
        "A customer offers to help the baker.",
        "This text is about how bread rises.",
        "This text is about kinds of oven.",
    ),
    CHECK[3].content: (
        "A customer offers to help the baker.",
        "The baker wakes late, and finds that the dough has overflowed.",
        "The baker is up before dawn.",
        "The customer storms out of the shop.",
        "Yeast makes the dough rise.",
        "Bread was first baked in Egypt.",
        "This text is about a late start at the bakery.",
        "This text is about the price of flour.",
    ),
    CALIBRATION[1].content: (
        "The fishing boats left when the harbour filled with silt.",
        "The railway turned the town into a resort.",
        "The town never had a pier.",
        "The herring fleet stayed at Kelby.",
        "A storm destroyed the bandstand.",
        "The landlady's son went to sea.",
        "This text is about a town's changing trades.",
        "This text is about the diet of herring.",
    ),
    CALIBRATION[4].content: (
        "She watches the last boat go.",
        "Her father takes up a new trade, and money is short.",
        "The crowd on the quay cheers loudly.",
        "She spends her money without a thought.",
        "She marries a sailor.",
        "The family moves to the city in spring.",
        "This text is about a hard winter.",
        "This text is about building boats.",
    ),
}
PAIRS = tuple((premise, claim) for premise, claims in _CLAIMS.items() for claim in claims)
"""For a classifier, which isn't calibrated. With only a few pairs, a CPU's rounding decides its check."""
