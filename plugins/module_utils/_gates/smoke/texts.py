"""What the drift check scores. After an edit here, each host's reference has to be taken anew.

They were written for this purpose, because a model is so sure of a text that it has memorised that damage hides. Each
is short, since scoring takes a vocabulary's worth of GPU memory for each token, which vLLM has not set aside.
"""
# ruff: noqa: RUF001

from __future__ import annotations

from itertools import zip_longest

PROSE = (
    "The ferry to Marrow Island leaves at seven, unless the fog is thick. Ilse Brandvold has piloted it for "
    "nineteen years and keeps a notebook of everything that passengers leave behind: umbrellas, mostly, but also "
    "a trombone, two wedding cakes and a live goose. When the harbour board asked to see the notebook, Brandvold "
    "sent them the goose. The board returned the goose on the next ferry, with a polite letter, and asked again "
    "for the notebook. She entered both the letter and the goose as lost property.",
    "Tomas lent his red bicycle to Priya, and Priya lent her green canoe to Olu. On Friday Olu returned the canoe"
    ' to Priya, who then gave the bicycle back to Tomas. "Was the canoe any good?" asked Tomas. "It leaked," said'
    ' Olu, "but less than the bicycle squeaks." Nobody has lent Olu anything since. On Sunday Tomas oiled the red'
    " bicycle, Priya patched the green canoe, and Olu walked to the lake alone, where he watched them both go "
    "past without him.",
    "Bread rises because yeast turns sugar into gas, and the gas is trapped in a net of protein. Kneading builds "
    "that net. If the dough is too cold, the yeast works slowly and the loaf stays dense. If it is too warm, the "
    "yeast works so fast that the net tears before the loaf reaches the oven. A baker in a hurry therefore has "
    "two ways to fail, while a patient baker can leave the dough in a cool room overnight and find it ready in "
    "the morning, with more flavour as well.",
    "The tenant shall keep the garden free of rubbish and shall not cut down any tree without the written consent"
    " of the landlord. The landlord shall repair the roof, the gutters and the outer walls within thirty days of "
    "being told of a defect. If the landlord fails to do so, the tenant may have the work done and deduct its "
    "reasonable cost from the rent. Either party may end this agreement by giving three months of notice in "
    "writing to the other party at the address stated above.",
    "Dear Mr. Okonkwo, thank you for your letter about the piano. I am sorry that it arrived without its legs. "
    "Our records show that the legs were packed in a separate crate, which was sent to your old address in Tenby "
    "by mistake. The present owner of that house has kindly kept the crate dry, and our driver will collect it on"
    " Tuesday and bring it to you on Wednesday. Until then, please do not try to lift the piano by yourself. "
    "Yours sincerely, Hedda Marsh, Customer Service.",
    "A glacier moves in two ways. The ice itself creeps under its own weight, like very stiff honey, and the "
    "whole mass also slides over the rock beneath it. Sliding depends on water. In summer, melted snow pours down"
    " through cracks to the bed, lifts the ice a little and lets it slip faster. By autumn the water has carved "
    "tunnels for itself and drains away, so the glacier slows down again, even though the air is still warm. "
    "Stakes planted in the ice show this pattern every year.",
    "The home side began badly and were two goals down after twenty minutes. Their keeper, Anselm Duray, dropped "
    "a simple cross for the first, and was still arguing with his defenders when the second went in. After the "
    "break the rain came, the pitch turned to mud, and the visitors lost their footing and then their temper. "
    "Kofi Lindqvist scored twice from corners. In the last minute Duray ran the length of the field for a third "
    "corner, and headed the winning goal off the back of his neck.",
    "To replace the filter, first switch off the pump and close both valves. Put a bucket under the housing, "
    "since it holds about two litres of water. Turn the lid to the left until it comes free, lift out the old "
    "filter, and rinse the housing with clean water. Check the rubber ring for cracks. Push the new filter in "
    "with its arrow pointing up, and turn the lid to the right until it is tight. Open both valves, switch on the"
    " pump, and look for leaks around the lid.",
    "The patient is a retired teacher of seventy who came in with a cough that has lasted three weeks. She has no"
    " fever and has never smoked. The cough is dry, is worse at night, and began soon after she started a new "
    "tablet for her blood pressure. Her lungs sound clear, and an image of her chest shows nothing unusual. The "
    "tablet is the most likely cause, so we have replaced it with another. She will come back in a month, or "
    "sooner if she becomes short of breath.",
    "When the railway reached the town of Vellmar, the price of fish fell by half and the price of land doubled. "
    "The carters, who had hauled fish over the pass for three centuries, sold their horses and took work as "
    "porters at the station. The inn at the top of the pass closed within a year. Its owner moved down to "
    "Vellmar, opened a hotel opposite the station, and hung the old sign over the new door, so that travellers "
    "still wonder why a hotel in a valley is called the Summit.",
    "Is a promise still binding when the person who received it has forgotten it? One view says no: the point of "
    "a promise is that someone relies on it, and nobody can rely on what they have forgotten. Another view says "
    "yes: the duty came from the act of promising, and only the other person can release you from it. Forgetting "
    "is not the same as releasing. Most people hold the second view when they have received the promise, and "
    "discover the merits of the first when they have made it.",
    "User: My laptop will not join the office network, but it works at home.\n"
    "Support: Does it show the name of the office network in the list?\n"
    "User: Yes, and it asks for a password, and then it says that the password is wrong.\n"
    "Support: The password was changed on Monday. Please tell the laptop to forget the network,"
    " then join it again with the new password.\n"
    "User: Where do I find the new password?\n"
    "Support: It is on the card beside the printer.\n"
    "User: That worked, thank you.",
    "The octopus in the third tank had learned to open jars, so the keepers gave her a box with three different "
    "latches. She opened the first latch in an hour and the second on the next day. The third latch held for a "
    "week. Then one morning the box was empty, the crab that had been inside it was gone, and the third latch was"
    " still closed. The keepers studied the film from the night camera and saw that she had ignored the latch and"
    " pulled the pins out of the hinges.",
    "The committee met on the ninth of March, with five members present. The treasurer reported that the roof "
    "fund now covers about half of the estimate. It was agreed to ask two more builders for a price before any "
    "work begins. The secretary read a complaint about the noise from the drumming class, and it was agreed to "
    "move that class from Sunday morning to Thursday evening. The chess club, which meets on Thursday evening, "
    "was not represented. The next meeting will be on the sixth of April.",
)
CODE = (
    "def merge_shifts(shifts):\n"
    "    merged = []\n"
    "    for begin, end in sorted(shifts):\n"
    "        if merged and begin <= merged[-1][1]:\n"
    "            merged[-1][1] = max(merged[-1][1], end)\n"
    "        else:\n"
    "            merged.append([begin, end])\n"
    "    return merged\n"
    "\n"
    "\n"
    "def hours_on_duty(shifts):\n"
    "    return sum(end - begin for begin, end in merge_shifts(shifts))\n"
    "\n"
    "\n"
    "assert hours_on_duty([(9, 12), (11, 14)]) == 5\n",
    "SELECT keeper.name, COUNT(visit.id) AS visits, MAX(visit.day) AS last_day\n"
    "FROM keeper\n"
    "JOIN hive ON hive.keeper_id = keeper.id\n"
    "LEFT JOIN visit ON visit.hive_id = hive.id\n"
    "WHERE hive.is_active AND keeper.region = 'north'\n"
    "GROUP BY keeper.name\n"
    "HAVING COUNT(visit.id) < 3\n"
    "ORDER BY visits, last_day DESC;\n"
    "\n"
    "UPDATE hive SET is_active = FALSE WHERE keeper_id IS NULL;\n",
    "async function loadTides(harbour, days) {\n"
    "  const response = await fetch(`/tides/${harbour}?days=${days}`);\n"
    "  if (!response.ok) {\n"
    "    throw new Error(`No tides for ${harbour}: ${response.status}`);\n"
    "  }\n"
    "  const tides = await response.json();\n"
    "  return tides\n"
    "    .filter((tide) => tide.height > 0)\n"
    "    .map((tide) => ({ time: new Date(tide.time), height: tide.height }))\n"
    "    .sort((a, b) => a.time - b.time);\n"
    "}\n",
    "int shelf_push(struct shelf *shelf, int parcel)\n"
    "{\n"
    "    if (shelf->count == shelf->capacity) {\n"
    "        size_t capacity = shelf->capacity ? shelf->capacity * 2 : 8;\n"
    "        int *parcels = realloc(shelf->parcels, capacity * sizeof(int));\n"
    "        if (parcels == NULL)\n"
    "            return -1;\n"
    "        shelf->parcels = parcels;\n"
    "        shelf->capacity = capacity;\n"
    "    }\n"
    "    shelf->parcels[shelf->count++] = parcel;\n"
    "    return 0;\n"
    "}\n",
    "#!/bin/sh\n"
    "set -eu\n"
    'source_dir="$1"\n'
    'target_dir="$2"\n'
    'mkdir -p "$target_dir"\n'
    'for photo in "$source_dir"/*.jpg; do\n'
    '    name=$(basename "$photo")\n'
    '    if [ -e "$target_dir/$name" ]; then\n'
    '        echo "skipping $name" >&2\n'
    "        continue\n"
    "    fi\n"
    '    cp "$photo" "$target_dir/$name"\n'
    '    echo "copied $name"\n'
    "done\n",
    "fn count_birds(sightings: &[Sighting]) -> HashMap<String, u32> {\n"
    "    let mut totals = HashMap::new();\n"
    "    for sighting in sightings {\n"
    "        if sighting.count == 0 {\n"
    "            continue;\n"
    "        }\n"
    "        *totals.entry(sighting.species.clone()).or_insert(0) += sighting.count;\n"
    "    }\n"
    "    totals\n"
    "}\n"
    "\n"
    "fn rarest(totals: &HashMap<String, u32>) -> Option<&String> {\n"
    "    totals.iter().min_by_key(|(_, count)| **count).map(|(species, _)| species)\n"
    "}\n",
    '{"orchard": "Lower Field", "trees": [\n'
    '  {"row": 1, "fruit": "apple", "planted": 2011, "healthy": true},\n'
    '  {"row": 2, "fruit": "apple", "planted": 2011, "healthy": false},\n'
    '  {"row": 3, "fruit": "pear", "planted": 2014, "healthy": true},\n'
    '  {"row": 4, "fruit": "plum", "planted": 2019, "healthy": true}\n'
    "]}\n",
    "class Locker:\n"
    "    def __init__(self, number):\n"
    "        self.number = number\n"
    "        self.owner = None\n"
    "\n"
    "    def rent(self, owner):\n"
    "        if self.owner is not None:\n"
    '            raise ValueError(f"Locker {self.number} belongs to {self.owner}")\n'
    "        self.owner = owner\n"
    "\n"
    "    def release(self):\n"
    "        owner, self.owner = self.owner, None\n"
    "        return owner\n"
    "\n"
    "\n"
    "lockers = [Locker(number) for number in range(10)]\n"
    'lockers[3].rent("Mina")\n',
    "func (k *Kiln) Cool(ctx context.Context, target int) error {\n"
    "\tfor k.Temperature() > target {\n"
    "\t\tselect {\n"
    "\t\tcase <-ctx.Done():\n"
    "\t\t\treturn ctx.Err()\n"
    "\t\tcase <-time.After(time.Minute):\n"
    "\t\t}\n"
    "\t\tif err := k.OpenVent(); err != nil {\n"
    '\t\t\treturn fmt.Errorf("cooling to %d: %w", target, err)\n'
    "\t\t}\n"
    "\t}\n"
    "\treturn k.CloseVent()\n"
    "}\n",
    '<form action="/seeds" method="post">\n'
    '  <label for="variety">Variety</label>\n'
    '  <input id="variety" name="variety" type="text" required>\n'
    '  <label for="packets">Packets</label>\n'
    '  <input id="packets" name="packets" type="number" min="1">\n'
    '  <label for="address">Address</label>\n'
    '  <textarea id="address" name="address" required></textarea>\n'
    '  <button type="submit">Order seeds</button>\n'
    "</form>\n",
)
ARITHMETIC = (
    "A cistern holds 840 litres. One pipe fills it at 35 litres a minute while a crack drains 7, so it gains 28 "
    "litres a minute and is full after 30 minutes. If the crack doubles, the gain falls to 21 and the wait grows "
    "to 40 minutes. The keeper therefore mends the crack first, because a larger pipe would only waste more "
    "water. With the crack mended, the pipe fills the 840 litres in 840 / 35 = 24 minutes.",
    "Nadia buys 6 boxes of tiles with 24 tiles in each box, so she has 6 * 24 = 144 tiles. Her floor needs 11 "
    "rows of 12 tiles, which is 11 * 12 = 132 tiles. She breaks 5 tiles while cutting them. That leaves 144 - 132"
    " - 5 = 7 tiles. The shop takes back spare tiles at 3 coins each, so she gets 7 * 3 = 21 coins.",
    "Solve 5x + 8 = 3x + 22. Subtract 3x from both sides, which gives 2x + 8 = 22. Subtract 8 from both sides, "
    "which gives 2x = 14. Divide both sides by 2, so x = 7. To check, put 7 into the left side: 5 * 7 + 8 = 43. "
    "Then put 7 into the right side: 3 * 7 + 22 = 43. The two sides are equal.",
    "A bag holds 3 white stones and 5 black stones, so there are 8 stones in all. The chance that the first stone"
    " drawn is white is 3/8. After that, 2 white stones remain among 7, so the chance that the second is white "
    "too is 2/7. The chance that both are white is 3/8 * 2/7 = 6/56 = 3/28. The chance that at least one is black"
    " is 1 - 3/28 = 25/28.",
    "A slow train leaves at 9:00 and travels at 60 km an hour. A fast train leaves the same station at 10:00 and "
    "travels at 90 km an hour. By 10:00 the slow train is 60 km ahead. The fast train gains 90 - 60 = 30 km every"
    " hour, so it needs 60 / 30 = 2 hours to catch up. They meet at 12:00, at a point 180 km from the station.",
    "We show that the sum of two odd numbers is even. Let the first be 2a + 1 and the second be 2b + 1, where a "
    "and b are whole numbers. Their sum is 2a + 2b + 2, which equals 2(a + b + 1). Since a + b + 1 is a whole "
    "number, the sum is even. Their product is 4ab + 2a + 2b + 1, which equals 2(2ab + a + b) + 1, so the product"
    " is odd.",
    "A field is 40 metres long and 30 metres wide. Its area is 40 * 30 = 1200 square metres, and a fence around "
    "it is 2 * (40 + 30) = 140 metres long. A path runs from one corner to the opposite corner. The square of its"
    " length is 1600 + 900 = 2500, so the path is 50 metres long. Walking on it saves 70 - 50 = 20 metres.",
    "A coat costs 200 in autumn. In winter the price rises by 10 percent, which is 20, so it costs 220. In spring"
    " the price falls by 10 percent, which is now 22, so it costs 198. The coat is 2 cheaper than it was in "
    "autumn, because the fall was taken from a larger price than the rise. In summer it is sold at half price, "
    "for 198 / 2 = 99.",
)
LANGUAGES = (
    "Der Uhrmacher in unserer Straße öffnet seinen Laden jeden Morgen um acht Uhr, aber keine seiner Uhren zeigt "
    "dieselbe Zeit. Als ich ihn nach dem Grund fragte, sagte er, dass die Kunden sonst glauben würden, alle Uhren"
    " seien gleich gut. Ich habe die Uhr gekauft, die am meisten nachging, und komme seitdem jeden Tag zu spät "
    "zur Arbeit.",
    "Ma grand-mère cultivait des tomates sur le toit de son immeuble. Chaque matin, elle montait six étages avec "
    "deux seaux d'eau, et chaque soir elle redescendait avec un panier plein. Les voisins se plaignaient du bruit"
    " dans l'escalier, mais ils acceptaient toujours les tomates. Quand elle est partie vivre à la campagne, ce "
    "sont eux qui ont continué à monter les seaux.",
    "El cartero del pueblo conoce a todos los perros por su nombre, pero nunca recuerda el nombre de sus dueños. "
    "Por eso, cuando llega una carta sin número de casa, pregunta primero qué perro vive con esa persona. El "
    "sistema funcionó muy bien durante veinte años, hasta que una familia nueva llegó al pueblo con tres gatos y "
    "ningún perro.",
    "La biblioteca del paese resta aperta fino a tardi soltanto il giovedì. Quella sera gli studenti occupano "
    "tutti i tavoli, e il vecchio custode porta loro il caffè, anche se il regolamento lo vieta. Dice che una "
    "macchia su un libro è meno grave di un libro che nessuno ha mai aperto. Il direttore lo sa, ma il giovedì "
    "torna a casa presto.",
    "O pescador saiu de casa antes do nascer do sol e encontrou o barco cheio de água da chuva. Passou uma hora a"
    " tirar a água com um balde, e quando terminou já não havia vento. Voltou para casa sem peixe, sentou-se à "
    "mesa e disse à filha que tinha sido um bom dia, porque o barco nunca tinha estado tão limpo.",
    "Зимой наш дом стоит далеко от дороги, и почту приносят только раз в неделю. Дед читает газеты по одной в "
    "день, по порядку, и поэтому узнаёт все новости на неделю позже.",
    "我家楼下有一个修自行车的老人。 他每天早上七点开门，晚上六点回家。 下雨的时候没有人来修车，他就坐在门口"
    "看书。 他说，下雨天是他的星期天。",
    "駅の前に小さなパン屋があります。 店の人は毎朝四時に起きて、パンを焼きます。 雨の日は客が少ないので、残"
    "ったパンを近くの学校に持って行きます。",
)
# The kinds take turns, so that the first few texts are a fair sample.
TEXTS = tuple(text for row in zip_longest(PROSE, CODE, ARITHMETIC, LANGUAGES) for text in row if text)
