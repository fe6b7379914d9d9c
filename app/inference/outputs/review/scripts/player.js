import { fileName } from "./recordings.js";

const CHOSEN_LATER = { path: "", sound: false, picture: false };
const SEEK_ERROR = 0.02; // seconds by which a seek may land early

/** Plays turns from their recording, and says which turn is being heard. */
export class Player {
  #media;
  #trouble;
  #chooser;
  #recordings;
  #sources;
  #turns;
  #source;
  #places = [];
  #turn; // the one last sought or heard
  #stopsAtEnd = false;
  onturn = () => true; // false to be told again

  constructor(root, { sources, turns }, recordings) {
    this.#media = root.querySelector("video");
    this.#trouble = root.querySelector(".trouble");
    this.#chooser = root.querySelector(".choose");
    this.#recordings = recordings;
    this.#sources = sources.length ? sources : [CHOSEN_LATER];
    this.#turns = turns.filter(({ clip }) => clip).sort((a, b) => a.clip.start - b.clip.start);

    this.#chooser.onchange = ({ target }) => this.#choose(target.files[0]);
    this.#media.onerror = () => this.#fail();
    this.#media.onloadedmetadata = () => this.#show();
    this.#media.ontimeupdate = () => this.#follow();
    this.#media.onplay = () => {
      // To press play at the end of a turn that was played alone is to ask for more.
      const end = this.#turn?.clip.end ?? Infinity;
      if (this.#media.currentTime + SEEK_ERROR >= end) this.#stopsAtEnd = false;
    };
    if (this.#turns.length) this.#open(this.#turns[0].clip.source);
  }

  get isPlaying() {
    return !this.#media.paused;
  }

  /** With `alone`, it stops at the turn's end. */
  seek(turn, { play = this.isPlaying, alone = false } = {}) {
    if (!turn.clip) return;
    if (turn.clip.source !== this.#source || this.#hasBrokenOff) this.#open(turn.clip.source);
    if (!this.#places.length) return;
    this.#turn = turn;
    this.#stopsAtEnd = alone;
    this.#media.currentTime = turn.clip.start;
    if (play) this.#play();
  }

  toggle() {
    if (this.isPlaying) this.pause();
    else this.#play();
  }

  pause() {
    this.#media.pause();
  }

  #play() {
    this.#media.play().catch(() => {}); // a failure also reaches onerror
  }

  #open(source) {
    this.#source = source;
    this.#places = this.#recordings.places(this.#sources[source].path);
    this.#load();
  }

  #choose(file) {
    if (!file) return;
    this.#recordings.choose(this.#sources[this.#source].path, file);
    this.#open(this.#source);
  }

  get #hasBrokenOff() {
    return Boolean(this.#media.error && this.#media.readyState);
  }

  #fail() {
    if (this.#hasBrokenOff) {
      return this.#say("Playback stopped: the recording is damaged here, or sound is unavailable.");
    }
    this.#places.shift();
    this.#load();
  }

  #load() {
    const { path } = this.#sources[this.#source];
    const [place] = this.#places;
    this.#media.hidden = !place;
    this.#chooser.hidden = Boolean(place);
    if (place) this.#media.src = place.address;
    else this.pause();

    if (place || !(path || this.#recordings.isChosen(path))) this.#say("");
    else if (this.#recordings.isChosen(path)) this.#say("This browser cannot play that format.");
    else this.#say(`${fileName(path)} is not at hand, or this browser cannot play its format.`);
  }

  #show() {
    const { path, picture } = this.#sources[this.#source];
    this.#recordings.noteFound(path, this.#places[0]);
    this.#media.classList.toggle("sound-only", !this.#media.videoWidth);
    if (picture && !this.#media.videoWidth) {
      this.#say("This browser cannot show this recording’s picture, so it plays only the sound.");
    }
  }

  #follow() {
    this.#checkSound();
    const time = this.#media.currentTime + SEEK_ERROR;
    const { start, end } = this.#turn?.clip ?? {};
    if (this.#stopsAtEnd) {
      if (time >= (end ?? Infinity)) this.pause();
      return;
    }
    if (time >= start && time < end) return; // though another may have begun over it
    const heard = this.#turns.findLast(
      ({ clip }) => clip.source === this.#source && clip.start <= time,
    );
    if (heard && heard.clip.start !== start && this.onturn(heard)) this.#turn = heard;
  }

  #checkSound() {
    const { mozHasAudio, webkitAudioDecodedByteCount, played } = this.#media;
    const hasPlayed = played.length && played.end(0) - played.start(0) > 0.5;
    const isMute = mozHasAudio === false || webkitAudioDecodedByteCount === 0;
    if (hasPlayed && isMute && this.#sources[this.#source].sound) {
      this.#say("This browser cannot play this recording’s sound, so it shows only the picture.");
    }
  }

  #say(text) {
    if (this.#trouble.textContent !== text) this.#trouble.textContent = text;
  }
}
