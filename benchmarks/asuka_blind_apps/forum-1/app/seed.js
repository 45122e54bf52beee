const SEED=[
  {
    "title": "Slugs ate my lettuce",
    "author": "Marta",
    "topic": "Pests",
    "date": "2025-03-10",
    "points": 23,
    "body": "A whole row vanished overnight. What works?",
    "replies": [
      {
        "author": "Owen",
        "text": "Copper tape keeps them off mine."
      },
      {
        "author": "Priya",
        "text": "Try a saucer of beer."
      }
    ]
  },
  {
    "title": "Spare tomato seedlings",
    "author": "Owen",
    "topic": "Swaps",
    "date": "2025-03-08",
    "points": 41,
    "body": "They are on the bench by the gate.",
    "replies": []
  },
  {
    "title": "When to prune roses",
    "author": "Hilda",
    "topic": "Growing",
    "date": "2025-03-05",
    "points": 16,
    "body": "Is it too late once the buds swell?",
    "replies": [
      {
        "author": "Marta",
        "text": "Now is perfect."
      },
      {
        "author": "Owen",
        "text": "Cut above an outward bud."
      },
      {
        "author": "Priya",
        "text": "Sharpen your secateurs first."
      },
      {
        "author": "Tom",
        "text": "Mulch them afterwards."
      }
    ]
  },
  {
    "title": "Compost smells sour",
    "author": "Tom",
    "topic": "Growing",
    "date": "2025-02-27",
    "points": 57,
    "body": "It has been wet and slimy for weeks.",
    "replies": [
      {
        "author": "Hilda",
        "text": "Mix in torn cardboard."
      }
    ]
  },
  {
    "title": "Aphids on broad beans",
    "author": "Priya",
    "topic": "Pests",
    "date": "2025-02-20",
    "points": 34,
    "body": "The tips are black with them.",
    "replies": [
      {
        "author": "Tom",
        "text": "Pinch out the tops."
      },
      {
        "author": "Hilda",
        "text": "Ladybirds will come."
      },
      {
        "author": "Marta",
        "text": "Soapy water helps."
      }
    ]
  }
]
